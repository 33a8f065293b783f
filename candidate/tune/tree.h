/* A classification tree (CART, by Gini impurity) that tells from a variant's features whether it is
 * about as fast as its kernel's best. */
#ifndef OSS_CANDIDATE_TUNE_TREE_H
#define OSS_CANDIDATE_TUNE_TREE_H

#include "candidate/tune/records.h"

/* A variant is good if it takes at most this many times as long as the best. */
#define GOOD_RATIO 1.1

typedef struct Tree Tree;

/* From the records of one device. NULL if they are of too few kernels to learn from. */
Tree *tree_learn(const GArray *records, const char *device);
void tree_free(Tree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tree, tree_free)

/* Sorts one kernel's Records with the most promising first. With NULL that is the model's order.
 * The model's own choice always leads, as the others are compared with it. */
void tree_order(const Tree *tree, GArray *variants);

#endif
