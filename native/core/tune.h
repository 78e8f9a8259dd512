/* Lets constants be varied while they are being chosen. */
#ifdef VAO_TUNING
extern __attribute__((visibility("default"))) float vao_tuning[64];
#define TUNE(slot, value) (vao_tuning[slot] != 0 ? vao_tuning[slot] : (value))
#else
#define TUNE(slot, value) (value)
#endif
