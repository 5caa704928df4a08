#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace weir::net {

// The XML of one of S3's answers. It has nothing if the text is not XML.
struct S3Answer {
  using Texts = std::map<std::string, std::string, std::less<>>;  // By element.

  explicit S3Answer(std::string_view xml);

  Texts texts;                  // Of the root's children.
  std::vector<Texts> contents;  // Of a listing: one for each object.
};

}  // namespace weir::net
