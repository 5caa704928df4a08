// Parses each line of a file into simdjson's tree and does nothing with it. Prints the number of lines.
#include <fcntl.h>
#include <simdjson.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>
#include <vector>

int main(int argc, char** argv) {
  const int file = argc == 2 ? open(argv[1], O_RDONLY) : -1;
  if (file < 0) {
    std::fputs("usage: simdjson_parse FILE\n", stderr);
    return 2;
  }
  // A block that stays in the cache is faster than loading the whole file first.
  constexpr size_t kBlock = 256 << 10;
  std::vector<char> block(kBlock + simdjson::SIMDJSON_PADDING);
  simdjson::dom::parser parser;
  size_t lines = 0;
  size_t held = 0;
  for (ssize_t got = 0; (got = read(file, block.data() + held, kBlock - held)) > 0;) {
    const char* line = block.data();
    const char* const end = line + held + got;
    while (const auto* stop = static_cast<const char*>(std::memchr(line, '\n', end - line))) {
      if (parser.parse(line, stop - line, false).error() != simdjson::SUCCESS) return 1;
      ++lines;
      line = stop + 1;
    }
    held = end - line;
    std::memmove(block.data(), line, held);
  }
  std::printf("%zu\n", lines);
}
