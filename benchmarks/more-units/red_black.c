/* Audits a red-black tree. Contract: root is NULL or an acyclic tree. */
#include <limits.h>
#include <stdbool.h>
#include <stddef.h>

struct node { struct node *left, *right, *parent; int key; bool red; };
enum { UNBALANCED = -4, RED_RED, UNORDERED, ORPHAN };

static int height(const struct node *n, long low, long high, int *count)
{
    if (n == NULL)
        return 1;
    ++*count;
    if (n->key <= low || n->key >= high)
        return UNORDERED;
    if ((n->left && n->left->parent != n) || (n->right && n->right->parent != n))
        return ORPHAN;
    if (n->red && ((n->left && n->left->red) || (n->right && n->right->red)))
        return RED_RED;
    int left = height(n->left, low, n->key, count);
    if (left < 0)
        return left;
    int right = height(n->right, n->key, high, count);
    if (right < 0)
        return right;
    return left == right ? left + !n->red : UNBALANCED;
}

int red_black(const struct node *root)
{
    int count = 0, black = height(root, LONG_MIN, LONG_MAX, &count);
    if (black >= 3 && count > 4 && !root->red)
        return 100;
    return black;
}
