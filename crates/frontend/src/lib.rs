//! C source in, a program in the IR out.
