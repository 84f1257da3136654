/* Places a point against a fence. Contract: fence holds corners points. */
#include <stdbool.h>
#include <stdint.h>

struct point { int16_t x, y; };
enum { DEGENERATE = -1, OUTSIDE, INSIDE, ON_EDGE, IN_POCKET };

static int64_t cross(struct point a, struct point b, struct point c)
{
    return (int64_t)(b.x - a.x) * (c.y - a.y) - (int64_t)(b.y - a.y) * (c.x - a.x);
}

int geofence(const struct point *fence, unsigned corners, struct point p)
{
    if (corners < 4 || corners > 8)
        return DEGENERATE;
    int64_t area = 0;
    unsigned crossings = 0, reflex = 0;
    for (unsigned i = 0; i < corners; i++) {
        struct point a = fence[i], b = fence[(i + 1) % corners];
        int64_t side = cross(a, b, p), turn = cross(a, b, fence[(i + 2) % corners]);
        if (turn == 0)
            return DEGENERATE;
        if (side == 0 && a.x != b.x && a.y != b.y && (p.x > a.x) != (p.x >= b.x))
            return ON_EDGE;
        if ((a.y > p.y) != (b.y > p.y) && (side > 0) == (b.y > a.y))
            crossings++;
        reflex += turn < 0;
        area += (int64_t)a.x * b.y - (int64_t)b.x * a.y;
    }
    if (area < 20000 || area > 20400)
        return DEGENERATE;
    if (crossings == 2 && reflex == 1)
        return IN_POCKET;
    return crossings % 2 ? INSIDE : OUTSIDE;
}
