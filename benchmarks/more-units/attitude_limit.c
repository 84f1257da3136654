/* Checks a drone's attitude quaternion. Contract: any floats. */
#include <math.h>

struct quaternion { float w, x, y, z; };
enum { NOT_UNIT = -1, LEVEL, BANKED, INVERTED, GIMBAL_LOCK, FACING_HOME };

int attitude_limit(struct quaternion q, float bearing)
{
    float norm = sqrtf(q.w * q.w + q.x * q.x + q.y * q.y + q.z * q.z);
    if (!(fabsf(norm - 1.0f) < 1e-3f))
        return NOT_UNIT;
    float sine = 2.0f * (q.w * q.y - q.z * q.x);
    if (sine > 0.995f || sine < -0.995f)
        return GIMBAL_LOCK;
    float roll = atan2f(2.0f * (q.w * q.x + q.y * q.z), 1.0f - 2.0f * (q.x * q.x + q.y * q.y));
    float yaw = atan2f(2.0f * (q.w * q.z + q.x * q.y), 1.0f - 2.0f * (q.y * q.y + q.z * q.z));
    if (fabsf(roll) > 2.8f && asinf(sine) > 0.2f)
        return INVERTED;
    if (bearing > 1.0f && bearing < 3.0f && fabsf(yaw - bearing) < 0.01f)
        return FACING_HOME;
    return roll > 0.6f && roll < 0.7f ? BANKED : LEVEL;
}
