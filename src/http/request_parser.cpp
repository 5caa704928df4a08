#include "http/request_parser.h"

#include <boost/beast/http/basic_parser.hpp>
#include <boost/beast/http/error.hpp>
#include <limits>

#include "base/text.h"

namespace weir::http {

namespace beast = boost::beast;

class RequestParser::Beast final : public beast::http::basic_parser<true> {
 public:
  Beast(Request& request, std::string& body) : request_(request), body_(body) {
    header_limit(kMaxHeadBytes);
    body_limit(std::numeric_limits<uint64_t>::max());  // The handler knows what this caller may send.
  }

  bool persistent() const { return !request_.http_1_0 && keep_alive(); }

 private:
  using Text = beast::string_view;
  using Code = beast::error_code;

  void on_request_impl(beast::http::verb /*verb*/, Text method, Text target, int version,
                       Code& /*code*/) override {
    request_.method = method;
    request_.target = target;
    request_.http_1_0 = version < 11;
  }
  void on_field_impl(beast::http::field /*field*/, Text name, Text value, Code& /*code*/) override {
    if (!head_seen_) request_.headers.emplace_back(ToLower(name), value);  // Trailers count for nothing.
  }
  void on_header_impl(Code& code) override {
    head_seen_ = true;
    if (const auto length = content_length()) request_.content_length = *length;
    // Otherwise the body would be read as the next request.
    const auto coding = request_.Header("transfer-encoding");
    if (coding && ToLower(*coding) != "chunked") code = beast::http::error::bad_transfer_encoding;
  }
  size_t on_body_impl(Text bytes, Code& /*code*/) override {
    body_.append(bytes.data(), bytes.size());
    return bytes.size();
  }
  size_t on_chunk_body_impl(uint64_t /*remaining*/, Text bytes, Code& code) override {
    return on_body_impl(bytes, code);
  }
  void on_response_impl(int /*status*/, Text /*reason*/, int /*version*/, Code& /*code*/) override {}
  void on_body_init_impl(const boost::optional<uint64_t>& /*length*/, Code& /*code*/) override {}
  void on_chunk_header_impl(uint64_t /*size*/, Text /*extensions*/, Code& /*code*/) override {}
  void on_finish_impl(Code& /*code*/) override {}

  Request& request_;
  std::string& body_;
  bool head_seen_ = false;
};

RequestParser::RequestParser(Request& request, std::string& body)
    : beast_(std::make_unique<Beast>(request, body)) {}
RequestParser::~RequestParser() = default;

bool RequestParser::Consume(std::string& input) {
  if (input.empty()) return false;
  const bool in_head = !head_done();
  beast::error_code code;
  const size_t used = beast_->put(boost::asio::const_buffer(input.data(), input.size()), code);
  input.erase(0, used);
  if (in_head) head_bytes_ += used;

  const bool starved = code == beast::http::error::need_more;
  if (code == beast::http::error::header_limit || head_bytes_ > kMaxHeadBytes ||
      (starved && input.size() > kMaxHeadBytes)) {
    throw Refusal(431, fmt::format("The request's headers are longer than {} bytes.", kMaxHeadBytes));
  }
  if (code && !starved)
    throw Refusal(400, fmt::format("This is not a valid HTTP request: {}.", code.message()));
  return !starved;
}

bool RequestParser::head_done() const { return beast_->is_header_done(); }
bool RequestParser::done() const { return beast_->is_done(); }
bool RequestParser::keep_alive() const { return beast_->persistent(); }

}  // namespace weir::http
