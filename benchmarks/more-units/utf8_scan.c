/* Validates UTF-8 and classifies the text. Contract: text holds size bytes. */
#include <stddef.h>
#include <stdint.h>

enum { TRUNCATED = -4, BAD_BYTE, OVERLONG, NOT_SCALAR, ASCII, MULTILINGUAL, WITH_BOM, EMOJI_PAIR };

int utf8_scan(const uint8_t *text, size_t size)
{
    static const uint32_t least[] = {0, 0x80, 0x800, 0x10000};
    uint32_t previous = 0, first = 0;
    unsigned wide = 0, flags = 0;
    for (size_t i = 0; i < size;) {
        uint32_t c = text[i++];
        unsigned more = c < 0x80 ? 0 : (c & 0xE0) == 0xC0 ? 1 : (c & 0xF0) == 0xE0 ? 2 : 3;
        if (more == 3 && (c & 0xF8) != 0xF0)
            return BAD_BYTE;
        if (size - i < more)
            return TRUNCATED;
        if (more)
            c &= 0x3F >> more;
        for (unsigned k = 0; k < more; k++) {
            if ((text[i] & 0xC0) != 0x80)
                return BAD_BYTE;
            c = c << 6 | (text[i++] & 0x3F);
        }
        if (c < least[more])
            return OVERLONG;
        if (c > 0x10FFFF || (c >= 0xD800 && c <= 0xDFFF))
            return NOT_SCALAR;
        if (c >= 0x1F1E6 && c <= 0x1F1FF && previous >= 0x1F1E6 && previous <= 0x1F1FF)
            flags++;
        if (i == more + 1)
            first = c;
        wide += more > 0;
        previous = c;
    }
    if (flags >= 2 && first != 0xFEFF)
        return EMOJI_PAIR;
    if (first == 0xFEFF && wide > 1)
        return WITH_BOM;
    return wide ? MULTILINGUAL : ASCII;
}
