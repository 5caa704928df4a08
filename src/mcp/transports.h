#pragma once

#include <string>

#include "base/bytes.h"
#include "mcp/protocol.h"
#include "net/http_client.h"

namespace weir::mcp {

inline constexpr size_t kMaxMessageBytes = 4 << 20;

// One message a line, until the input ends. `send` gets each reply with its line break.
void ServeLines(const Toolset& toolset, ByteSource& input, const std::function<void(std::string_view)>& send);

// Streamable HTTP, always answered as plain JSON. The caller has checked Origin and credentials.
net::HttpResponse AnswerHttp(const Toolset& toolset, std::string_view method, const net::Headers& headers,
                             std::string_view body);

}  // namespace weir::mcp
