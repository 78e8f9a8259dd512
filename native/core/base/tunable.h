#include <stdlib.h>
#define T(name, value)                                                                             \
    __extension__({                                                                                \
        static float v;                                                                            \
        static int k;                                                                              \
        if (!k) {                                                                                  \
            const char *s = getenv("T_" #name);                                                    \
            v = s ? (float)atof(s) : (float)(value);                                               \
            k = 1;                                                                                 \
        }                                                                                          \
        v;                                                                                         \
    })
