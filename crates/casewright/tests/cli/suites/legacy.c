/* Old C, which declares nothing. */
int discard(level)
    int level;
{
    if (level > 5)
        exit(3);
    if (level == 2 && unlink("settings.keep") == 0)
        printf("gone\n");
    return level;
}
