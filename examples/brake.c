/* How hard to brake, from 0 to 100. */
#include <stdbool.h>

enum surface { DRY, WET, ICE };

int brake(int speed, int limit, enum surface surface, bool obstacle, bool overridden)
{
    if (speed <= 0)
        return 0;
    if (obstacle || (speed > limit && !overridden)) {
        switch (surface) {
        case ICE:
            return 30;
        case WET:
            return 70;
        default:
            return 100;
        }
    }
    return 0;
}
