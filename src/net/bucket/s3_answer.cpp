#include "net/bucket/s3_answer.h"

#include <libxml/parser.h>

#include <memory>

#include "base/text.h"

namespace weir::net {
namespace {

std::string XmlString(const xmlChar* text) {
  return text == nullptr ? "" : reinterpret_cast<const char*>(text);
}

S3Answer::Texts TextsBelow(xmlNode* parent) {
  S3Answer::Texts texts;
  for (xmlNode* child = xmlFirstElementChild(parent); child != nullptr; child = xmlNextElementSibling(child))
    texts[XmlString(child->name)] = child->children == nullptr ? "" : XmlString(child->children->content);
  return texts;
}

}  // namespace

S3Answer::S3Answer(std::string_view xml) {
  xml = Trim(xml);  // While S3 joins an upload's parts, it sends spaces.
  const std::unique_ptr<xmlDoc, decltype(&xmlFreeDoc)> document(
      xmlReadMemory(xml.data(), static_cast<int>(xml.size()), nullptr, nullptr,
                    XML_PARSE_NONET | XML_PARSE_NOERROR | XML_PARSE_NOWARNING | XML_PARSE_NOCDATA),
      xmlFreeDoc);
  xmlNode* root = xmlDocGetRootElement(document.get());
  texts = TextsBelow(root);
  for (xmlNode* child = xmlFirstElementChild(root); child != nullptr; child = xmlNextElementSibling(child)) {
    if (XmlString(child->name) == "Contents") contents.push_back(TextsBelow(child));
  }
}

}  // namespace weir::net
