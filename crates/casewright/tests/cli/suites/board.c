/* Firmware: fixed addresses, instructions of another processor, and no C library. */
struct port { volatile unsigned mode, input, output; };
#define PORT ((struct port *)0x48000400u)
#define TICK_CONTROL (*(volatile unsigned *)0xE000E010u)

int uart_send(const char *bytes, int count);

int toggle(char key)
{
    if (!(PORT->input & 4) || !(TICK_CONTROL & 1))
        return 0;
    __asm__ volatile("dsb");
    PORT->output ^= 1;
    return key == 'q' && uart_send("bye", 3) == 3;
}
