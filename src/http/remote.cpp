#include "http/remote.h"

#include "base/files.h"
#include "base/hash.h"
#include "base/text.h"
#include "config/state_folder.h"
#include "http/route.h"

namespace weir::http {
namespace {

constexpr Duration kLongestCall = std::chrono::hours(24);  // A replay answers when it is done.

// A body that the server reads from the state folder, so that neither side holds it in memory.
class HandedOverFile {
 public:
  HandedOverFile(const std::string& state_folder, ByteSource& bytes) {
    const std::string folder = config::StateFolder{state_folder}.scratch();
    MakeDirectories(SystemFiles(), folder);
    path_ = JoinPath(folder, "upload-" + ToHex(RandomBytes(12)));
    FileSink file(SystemFiles(), path_);
    Copy(bytes, file);
    file.Close();
  }
  ~HandedOverFile() { std::remove(path_.c_str()); }

  std::string name() const { return BaseName(path_); }

 private:
  std::string path_;
};

}  // namespace

std::string SocketPath(const std::string& state_folder) { return JoinPath(state_folder, "serve.sock"); }

std::unique_ptr<Remote> Remote::At(const std::string& url, const std::string& token,
                                   const std::string& ca_file) {
  if (!url.starts_with("http://") && !url.starts_with("https://")) {
    Fail(ErrorCode::kInvalid, "--server takes a URL such as https://weir.example.com:8470");
  }
  auto remote = std::make_unique<Remote>();
  remote->base_ = {
      .url = url.substr(0, url.find_last_not_of('/') + 1), .ca_file = ca_file, .timeout = kLongestCall};
  if (!token.empty())
    remote->base_.headers.emplace_back("Authorization", fmt::format("Bearer {}", Trim(token)));
  return remote;
}

std::unique_ptr<Remote> Remote::Owner(const std::string& state_folder, const std::string& user) {
  if (!Answers(SocketPath(state_folder))) return nullptr;
  auto remote = std::make_unique<Remote>();
  remote->state_folder_ = state_folder;
  remote->socket_ = std::make_unique<ShortSocketPath>(SocketPath(state_folder));
  remote->base_ = {.url = "http://localhost",
                   .headers = {{std::string(kUserHeader), Printable(user)}},
                   .unix_socket = remote->socket_->str(),
                   .timeout = kLongestCall};
  return remote;
}

Json Remote::Send(const net::HttpRequest& request) {
  const net::HttpResponse response = net::Send(request);
  if (!response.ok() || !response.body.starts_with('{'))
    throw ErrorFromResponse(response.status, response.body);
  return Json::Parse(response.body);
}

Json Remote::Call(std::string_view name, const Json& arguments, ByteSource* body) {
  const service::Operation& operation = service::FindOperation(name);
  const Route route(operation.route);
  net::HttpRequest request = base_;
  request.method = route.method();
  request.url += route.Fill(arguments);

  Json in_body = Json::Object();
  char separator = '?';
  for (const service::Parameter& parameter : operation.parameters) {
    const Json& value = arguments[parameter.name];
    const Place place = PlaceOf(operation, parameter);
    if (value.is_null()) continue;
    if (place == Place::kBody) in_body.Set(parameter.name, value);
    if (place == Place::kHeader) request.headers.emplace_back(HeaderName(parameter), value.text());
    if (place != Place::kQuery) continue;
    for (const Json& item : value.is_array() ? value.items() : std::vector<Json>(1, value)) {
      request.url += fmt::format("{}{}={}", std::exchange(separator, '&'), parameter.name,
                                 net::PercentEncode(item.text()));
    }
  }

  std::optional<HandedOverFile> file;
  if (operation.takes_body && socket_) {
    request.headers.emplace_back(kBodyFileHeader, file.emplace(state_folder_, *body).name());
  } else if (operation.takes_body) {
    request.body = ReadAll(*body);
  } else if (operation.writes()) {
    request.headers.emplace_back("Content-Type", "application/json");
    request.body = in_body.Dump();
  }
  return Send(request);
}

Json Remote::Reload() {
  net::HttpRequest request = base_;
  request.method = "POST";
  request.url += "/v1/reload";
  return Send(request);
}

}  // namespace weir::http
