#include "http/console/embedded.h"
#include "http/endpoint.h"

namespace weir::http {
namespace {

// Nothing inline and nothing from elsewhere. With Trusted Types on and no policy allowed, the browser
// refuses to turn any string into markup.
constexpr const char* kConsolePolicy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; "
    "trusted-types 'none'";

Response AnswerConsoleFile(const Visit& visit) {
  for (const EmbeddedFile& file : EmbeddedFiles()) {
    if (file.path != visit.request.path()) continue;
    const bool cached = visit.request.Header("if-none-match") == file.etag;
    return {.status = cached ? 304 : 200,
            .content_type = std::string(file.content_type),
            .headers = {{"Content-Security-Policy", kConsolePolicy},
                        {"Referrer-Policy", "no-referrer"},
                        {"Cache-Control", "no-cache"},
                        {"ETag", std::string(file.etag)}},
            .body = cached ? std::string() : std::string(file.bytes)};
  }
  throw Refusal(404, "The console has no such file. It is at /.");
}

// The files hold no data, so they need no token.
const EndpointRegistration kConsoleEndpoints{
    {"console", "", std::nullopt, "GET /", AnswerConsoleFile},
    {"console", "", std::nullopt, "GET /console.js", AnswerConsoleFile},
    {"console", "", std::nullopt, "GET /console.css", AnswerConsoleFile},
    {"console", "", std::nullopt, "GET /icon.svg", AnswerConsoleFile},
};

}  // namespace
}  // namespace weir::http
