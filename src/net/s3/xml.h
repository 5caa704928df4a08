#pragma once

#include <string>
#include <string_view>
#include <vector>

// As much of XML as S3's answers need: elements without attributes, none inside another of its name.
namespace weir::net {

std::vector<std::string_view> XmlElements(std::string_view xml, std::string_view name);  // Their contents.
std::string XmlText(std::string_view xml, std::string_view name);  // Of the first; empty if there is none.

}  // namespace weir::net
