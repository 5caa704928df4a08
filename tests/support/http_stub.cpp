#include "support/http_stub.h"

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>

#include "base/error.h"
#include "base/text.h"

namespace weir::testing {
namespace {

bool ReceiveMore(int connection, std::string& bytes) {
  std::array<char, 16384> buffer;
  const ssize_t size = recv(connection, buffer.data(), buffer.size(), 0);
  if (size > 0) bytes.append(buffer.data(), size);
  return size > 0;
}

}  // namespace

std::string HttpStub::Request::Header(std::string_view name) const {
  return net::HttpResponse{.headers = headers}.Header(name).value_or("");
}

HttpStub::HttpStub(Handler handler)
    : handler_(std::move(handler)), listener_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  WEIR_CHECK(listener_ >= 0 && bind(listener_, generic, size) == 0 && listen(listener_, 16) == 0);
  WEIR_CHECK(getsockname(listener_, generic, &size) == 0);
  port_ = ntohs(address.sin_port);
  thread_ = std::thread([this] {
    for (int connection = 0; (connection = accept4(listener_, nullptr, nullptr, SOCK_CLOEXEC)) >= 0;) {
      Answer(connection);
      close(connection);
    }
  });
}

HttpStub::~HttpStub() {
  shutdown(listener_, SHUT_RDWR);
  thread_.join();
  close(listener_);
}

std::string HttpStub::url(const std::string& target) const {
  return fmt::format("http://127.0.0.1:{}{}", port_, target);
}

std::vector<HttpStub::Request> HttpStub::requests() const {
  const std::lock_guard lock(mutex_);
  return requests_;
}

void HttpStub::Answer(int connection) {
  std::string bytes;
  size_t end = 0;
  while ((end = bytes.find("\r\n\r\n")) == std::string::npos) {
    if (!ReceiveMore(connection, bytes)) return;
  }
  const std::vector<std::string> lines = Split(std::string_view(bytes).substr(0, end), '\n');
  const std::vector<std::string> words = Split(lines.at(0), ' ');
  Request request{.method = words.at(0), .target = words.at(1), .body = bytes.substr(end + 4)};
  for (size_t i = 1; i < lines.size(); ++i) {
    const std::string_view line = lines[i];
    request.headers.emplace_back(line.substr(0, line.find(':')), Trim(line.substr(line.find(':') + 1)));
  }
  const auto length = static_cast<size_t>(ParseInt(request.Header("Content-Length")).value_or(0));
  while (request.body.size() < length) {
    if (!ReceiveMore(connection, request.body)) return;
  }
  {
    const std::lock_guard lock(mutex_);
    requests_.push_back(request);
  }

  const net::HttpResponse response = handler_(request);
  if (response.status == 0) return;
  std::string reply = fmt::format("HTTP/1.1 {} Stub\r\nConnection: close\r\nContent-Length: {}\r\n",
                                  response.status, response.body.size());
  for (const auto& [name, value] : response.headers) reply += fmt::format("{}: {}\r\n", name, value);
  reply += "\r\n" + response.body;
  send(connection, reply.data(), reply.size(), MSG_NOSIGNAL);
}

}  // namespace weir::testing
