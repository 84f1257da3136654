/* Runs a tiny byte code. Contract: code holds size bytes. */
#include <stddef.h>
#include <stdint.h>

enum { PUSH = 1, ADD, MUL, DUP, SWAP, JUMP_IF, HALT };
enum { TIMEOUT = -4, BAD_CODE, OVERFLOW, UNDERFLOW, DONE, ANSWER, LOOPED };

int stack_machine(const uint8_t *code, size_t size)
{
    uint32_t stack[6];
    unsigned depth = 0, jumps = 0;
    size_t pc = 0;
    for (int fuel = 40; fuel > 0 && pc < size; fuel--) {
        uint8_t op = code[pc++];
        if ((op == ADD || op == MUL || op == SWAP) ? depth < 2 : op != PUSH && depth < 1)
            return UNDERFLOW;
        if ((op == PUSH || op == DUP) && depth == 6)
            return OVERFLOW;
        if ((op == PUSH || op == JUMP_IF) && pc == size)
            return BAD_CODE;
        uint32_t top = depth ? stack[depth - 1] : 0;
        switch (op) {
        case PUSH: stack[depth++] = code[pc++]; break;
        case ADD: stack[--depth - 1] += top; break;
        case MUL: stack[--depth - 1] *= top; break;
        case DUP: stack[depth++] = top; break;
        case SWAP: stack[depth - 1] = stack[depth - 2], stack[depth - 2] = top; break;
        case JUMP_IF: depth--, jumps += top != 0, pc = top ? code[pc] : pc + 1; break;
        case HALT: return depth == 1 && top == 4242 ? ANSWER : jumps >= 2 && depth > 2 ? LOOPED : DONE;
        default: return BAD_CODE;
        }
    }
    return TIMEOUT;
}
