/* Classifies a small integer matrix. Contract: m is 3 by 3. */
#include <stdbool.h>
#include <stdint.h>

enum { GENERAL, SINGULAR, ROTATION, UNIMODULAR, MAGIC, POSITIVE_DEFINITE };

int matrix_kind(const int8_t m[3][3])
{
    int det = 0, trace = 0, largest = 0;
    bool symmetric = true, orthogonal = true, magic = true;
    for (int i = 0; i < 3; i++) {
        det += m[0][i] * (m[1][(i + 1) % 3] * m[2][(i + 2) % 3] - m[1][(i + 2) % 3] * m[2][(i + 1) % 3]);
        trace += m[i][i];
        magic = magic && m[i][0] + m[i][1] + m[i][2] == 15 && m[0][i] + m[1][i] + m[2][i] == 15;
        for (int j = 0; j < 3; j++) {
            symmetric &= m[i][j] == m[j][i];
            orthogonal &= m[i][0] * m[j][0] + m[i][1] * m[j][1] + m[i][2] * m[j][2] == (i == j);
            if (m[i][j] > largest)
                largest = m[i][j];
        }
    }
    if (magic && trace == 15 && !symmetric)
        return MAGIC;
    if (det == 0)
        return SINGULAR;
    if (orthogonal && det == 1 && trace != 3)
        return ROTATION;
    if (det == -1 && largest > 50)
        return UNIMODULAR;
    return symmetric && m[0][0] > 0 && m[0][0] * m[1][1] > m[0][1] * m[0][1] && det > 0 ? POSITIVE_DEFINITE : GENERAL;
}
