/* Checks an international bank account number. Contract: text is a string. */
#include <ctype.h>
#include <string.h>

enum { BAD_SUM = -3, BAD_CHARACTER, BAD_LENGTH, VALID, DOMESTIC, TEST_BANK };

int iban_check(const char *text)
{
    size_t length = strlen(text);
    if (length < 15 || length > 34)
        return BAD_LENGTH;
    if (!isupper((unsigned char)text[0]) || !isupper((unsigned char)text[1]))
        return BAD_CHARACTER;
    unsigned rest = 0;
    for (size_t i = 0; i < length; i++) {
        char c = text[(i + 4) % length];
        if (c >= '0' && c <= '9')
            rest = (rest * 10 + (unsigned)(c - '0')) % 97;
        else if (c >= 'A' && c <= 'Z')
            rest = (rest * 100 + (unsigned)(c - 'A' + 10)) % 97;
        else
            return BAD_CHARACTER;
    }
    if (rest != 1)
        return BAD_SUM;
    if (strncmp(text, "NL", 2) == 0 && length == 18)
        return memcmp(text + 4, "TEST", 4) == 0 ? TEST_BANK : DOMESTIC;
    return VALID;
}
