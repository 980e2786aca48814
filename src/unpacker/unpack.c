// Turns the text in which the package embeds a module back into its bytes. This is a small module of its own,
// because it runs once, and JS that runs once is slow. scripts/lib/embed.mjs and compress.mjs write the text.
//
// The method is gzip's: literals and matches, in Huffman codes. But a match may reach back any distance, and
// the encoder finds the cheapest ones, which leaves a twelfth less. And code repeats itself with other
// operands, so each kind of them has a stream of its own, which leaves an eighth less again.
#include <stdint.h>

enum { LITERALS = 256, LENGTH_CLASSES = 32, DISTANCE_CLASSES = 96, LONGEST_CODE = 12 };

// ---- One stream ----

// The text has six bits in each character: `0` to `[` and then `a` to `t`, none of which a string must
// escape.
typedef struct {
  const char *text;
  uint32_t buffer; // its lowest `count` bits are still to be read
  int count;
} reader;

static inline int read_bits(reader *in, int count) {
  for (; in->count < count; in->count += 6) {
    char digit = *in->text++;
    in->buffer = in->buffer << 6 | (digit - (digit < 'a' ? '0' : 'a' - 44));
  }
  in->count -= count;
  return in->buffer >> in->count & ((1 << count) - 1);
}

// For each value of the next bits, 16 times the symbol that they begin with, plus the length of its code.
typedef uint16_t code[1 << LONGEST_CODE];

// The text has the length of each symbol's code. Codes are numbered by their lengths, and then by their
// symbols.
static void read_code(reader *in, int symbols, code table) {
  uint8_t lengths[LITERALS + LENGTH_CLASSES];
  for (int symbol = 0; symbol < symbols; symbol++) lengths[symbol] = read_bits(in, 1) ? read_bits(in, 4) : 0;
  for (int length = 1; length <= LONGEST_CODE; length++)
    for (int symbol = 0; symbol < symbols; symbol++)
      if (lengths[symbol] == length)
        for (int i = 0; i < 1 << (LONGEST_CODE - length); i++) *table++ = 16 * symbol + length;
}

static inline int read_symbol(reader *in, const code table) {
  int entry = table[read_bits(in, LONGEST_CODE)];
  in->count += LONGEST_CODE - entry % 16;
  return entry / 16;
}

// A number's class has its first three bits, and says how many follow.
static inline int read_number(reader *in, int class) {
  int count = class < 8 ? 0 : class / 4 - 1;
  return (class - 4 * count) << count | read_bits(in, count);
}

// The text has the number of bytes, the two codes, and then the tokens. Gives the end of the bytes.
static uint8_t *decompress(const char *text, uint8_t *bytes) {
  static code tokens, distances;
  reader in = {text, 0, 0};
  uint8_t *end = bytes + read_bits(&in, 24);
  read_code(&in, LITERALS + LENGTH_CLASSES, tokens);
  read_code(&in, DISTANCE_CLASSES, distances);
  while (bytes < end) {
    int symbol = read_symbol(&in, tokens);
    if (symbol < LITERALS) {
      *bytes++ = symbol;
      continue;
    }
    int length = read_number(&in, symbol - LITERALS);
    int distance = read_number(&in, read_symbol(&in, distances));
    for (; length; length--, bytes++) *bytes = bytes[-distance];
  }
  return end;
}

// ---- The streams together ----

// The last has all that follows the code.
enum { OPCODES, LOCALS, CONSTANTS, OFFSETS, CALLS, REST, STREAMS };
enum { SIMD_PREFIX = 253 };

static inline uint8_t *move_number(uint8_t **stream, uint8_t *to) {
  do *to = *(*stream)++;
  while (*to++ > 127);
  return to;
}

// The encoder parses code in the same rough way, so nothing is lost by that.
static void interleave(uint8_t *next[STREAMS], const uint8_t *end, uint8_t *to) {
  for (const uint8_t *last = next[OPCODES + 1]; next[OPCODES] < last;) {
    int opcode = *to++ = *next[OPCODES]++;
    int has_address = opcode == SIMD_PREFIX ? *next[OPCODES] < 12 : opcode >= 40 && opcode <= 62;
    if (opcode >= 32 && opcode <= 34)
      to = move_number(&next[LOCALS], to);
    else if (opcode == 65 || opcode == 66)
      to = move_number(&next[CONSTANTS], to);
    else if (opcode == 16)
      to = move_number(&next[CALLS], to);
    else if (opcode == 12 || opcode == 13 || opcode == SIMD_PREFIX)
      to = move_number(&next[OPCODES], to);
    if (has_address) to = move_number(&next[OFFSETS], move_number(&next[OPCODES], to));
  }
  while (next[REST] < end) *to++ = *next[REST]++;
}

// The text has the module's length, and then a space before each stream. `scratch` is as long as the module.
void unpack(const char *text, uint8_t *scratch, uint8_t *module) {
  uint8_t *starts[STREAMS];
  for (int i = 0; i < STREAMS; i++) {
    while (*text++ != ' ') continue;
    starts[i] = scratch;
    scratch = decompress(text, scratch);
  }
  interleave(starts, scratch, module);
}
