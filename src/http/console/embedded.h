#pragma once

#include <span>
#include <string_view>

namespace weir::http {

struct EmbeddedFile {
  std::string_view path;  // As requested: "/console.js".
  std::string_view content_type;
  std::string_view etag;  // With its quotes.
  std::string_view bytes;
};

// web/build.js writes the definition during the build.
std::span<const EmbeddedFile> EmbeddedFiles();

}  // namespace weir::http
