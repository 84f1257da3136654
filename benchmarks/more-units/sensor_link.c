/* Reads a sensor over a bus, with retries and a table-driven checksum. The bus is a stub. */
#include <stdint.h>

int bus_read(uint8_t reg, uint8_t *data, unsigned size);
void bus_reset(void);
uint32_t millis(void);

enum { TIMED_OUT = -3, WRONG_CHIP, NO_ANSWER, READING, RECOVERED, FROST };

static uint8_t crc8(const uint8_t *data, unsigned size)
{
    static const uint8_t nibble[16] = {0x00, 0x31, 0x62, 0x53, 0xC4, 0xF5, 0xA6, 0x97,
                                       0xB9, 0x88, 0xDB, 0xEA, 0x7D, 0x4C, 0x1F, 0x2E};
    uint8_t crc = 0xFF;
    while (size--) {
        crc ^= *data++;
        crc = (uint8_t)(crc << 4) ^ nibble[crc >> 4];
        crc = (uint8_t)(crc << 4) ^ nibble[crc >> 4];
    }
    return crc;
}

int sensor_link(int32_t *millidegrees)
{
    uint8_t id[3], raw[6];
    if (bus_read(0xEF, id, sizeof id) != 0 || crc8(id, 2) != id[2])
        return NO_ANSWER;
    if ((id[0] << 8 | id[1]) != 0x0807)
        return WRONG_CHIP;
    uint32_t start = millis();
    unsigned failures = 0;
    while (bus_read(0x78, raw, sizeof raw) != 0 || crc8(raw, 2) != raw[2] || crc8(raw + 3, 2) != raw[5]) {
        if (++failures % 3 == 0)
            bus_reset();
        if (failures > 7 || millis() - start > 250)
            return TIMED_OUT;
    }
    *millidegrees = (21875 * (raw[0] << 8 | raw[1]) >> 13) - 45000;
    if (*millidegrees > -500 && *millidegrees < 500 && raw[3] > 230)
        return FROST;
    return failures >= 4 ? RECOVERED : READING;
}
