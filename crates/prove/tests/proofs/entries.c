static int scale(int v, int shift) {
    if (shift > 8)
        return -1; // dead
    if (shift == 4)
        return v; // live
    return v >> shift;
}

static int relay(int v, int shift) { return scale(v, shift + 1); }
int first(int v) { return scale(v, 2); }
int second(int v) { return relay(v, 3); }

static int hooked(int v) {
    if (v == 2)
        return 1; // live
    return 0;
}

int (*hook)(int) = hooked;
int third(void) { return hooked(1); }

static int countdown(int n) {
    if (n == 0)
        return 0; // live
    return countdown(n - 1);
}

int fourth(void) { return countdown(5); }

int gain(int x) {
    if (x > 20)
        return 1; // dead: x > 20 contradicts the precondition x < 10
    return 0;
}

int strict(int x) {
    if (x < 0)
        return 1; // live
    return 0;
}

int careless(void) { return strict(-1); }
