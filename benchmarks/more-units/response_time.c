/* Response-time analysis of up to six tasks, highest priority first. Contract: tasks holds count. */
#include <stdint.h>

struct task { uint16_t period, cost, deadline; };
enum { MALFORMED = -2, MISSES, SCHEDULABLE, TIGHT, HARMONIC };

int response_time(const struct task *tasks, unsigned count)
{
    if (count < 3 || count > 6)
        return MALFORMED;
    unsigned tight = 0, harmonic = 0, longest = 0;
    for (unsigned i = 0; i < count; i++) {
        const struct task *t = &tasks[i];
        if (t->cost == 0 || t->deadline > t->period || (i > 0 && t->period <= t[-1].period))
            return MALFORMED;
        uint32_t response = t->cost, before = 0, rounds = 0;
        while (response != before && response <= t->deadline) {
            before = response;
            response = t->cost;
            for (unsigned j = 0; j < i; j++)
                response += (before + tasks[j].period - 1) / tasks[j].period * tasks[j].cost;
            rounds++;
        }
        if (response > t->deadline)
            return MISSES;
        tight += response == t->deadline;
        harmonic += i > 0 && t->period % t[-1].period == 0;
        longest = rounds > longest ? rounds : longest;
    }
    if (tight == count && longest > 3)
        return TIGHT;
    return harmonic == count - 1 && count >= 5 ? HARMONIC : SCHEDULABLE;
}
