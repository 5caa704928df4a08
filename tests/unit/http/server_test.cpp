#include "http/server.h"

#include <arpa/inet.h>
#include <gmock/gmock.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <future>

#include "base/files.h"
#include "base/text.h"
#include "support/temp_folder.h"

namespace weir::http {
namespace {

using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::StartsWith;

Response Echo(const Request& request) {
  if (request.path() == "/refuse") throw Refusal(403, "No.");
  return {.body = fmt::format("{} {} [{}]", request.method, request.target, ReadAll(*request.body))};
}

// Speaks to the test's own server byte by byte.
class RawClient {
 public:
  explicit RawClient(int port) : socket_(socket(AF_INET, SOCK_STREAM, 0)) {
    const sockaddr_in address{
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    EXPECT_EQ(connect(socket_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address), 0);
  }

  RawClient& Send(std::string_view bytes) {
    send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    return *this;
  }

  // Until `end` has arrived, or the server closes.
  std::string Receive(std::string_view end = {}) {
    std::string bytes;
    for (char byte = 0; (end.empty() || !bytes.ends_with(end)) && recv(socket_.get(), &byte, 1, 0) == 1;)
      bytes += byte;
    return bytes;
  }

 private:
  Descriptor socket_;
};

class HttpServer : public ::testing::Test {
 protected:
  void Start(const service::ServerLimits& limits = {}, const Handler& handler = Echo) {
    std::vector<Listener> listeners;
    listeners.push_back(BindTcp("127.0.0.1:0"));
    port_ = static_cast<int>(*ParseInt(Split(listeners[0].address, ':')[1]));
    server_.emplace(std::move(listeners), nullptr, limits, handler);
  }
  RawClient Connect() const { return RawClient(port_); }
  std::string Ask(std::string_view request) const { return Connect().Send(request).Receive(); }

  int port_ = 0;
  std::optional<Server> server_;
};

constexpr std::string_view kLastGet = "GET /last HTTP/1.1\r\nConnection: close\r\n\r\n";

TEST_F(HttpServer, AnswersPipelinedRequestsInOrderWhateverTheirFraming) {
  Start();
  const std::string replies =
      Ask("POST /a HTTP/1.1\r\nContent-Length: 3\r\n\r\nabc"
          "POST /b HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nde\r\n1\r\nf\r\n0\r\n\r\n" +
          std::string(kLastGet));
  EXPECT_THAT(replies, ::testing::ContainsRegex("POST /a \\[abc\\].*POST /b \\[def\\].*GET /last"));
}

TEST_F(HttpServer, AsksForABodyOnlyWhenTheHandlerWantsIt) {
  Start();
  const std::string head = " HTTP/1.1\r\nExpect: 100-continue\r\nContent-Length: 2\r\n\r\n";
  EXPECT_THAT(Ask("POST /refuse" + head), StartsWith("HTTP/1.1 403"));
  RawClient client = Connect();
  EXPECT_THAT(client.Send("POST /a" + head).Receive("\r\n\r\n"), StartsWith("HTTP/1.1 100"));
  EXPECT_THAT(client.Send("ab").Receive("]"), EndsWith("[ab]"));
}

TEST_F(HttpServer, AnUnreadBodyIsNeverTakenForARequest) {
  Start();
  const std::string replies =
      Ask(fmt::format("POST /refuse HTTP/1.1\r\nContent-Length: {}\r\n\r\n{}", kLastGet.size(), kLastGet));
  EXPECT_THAT(replies, ::testing::Not(HasSubstr("/last")));
}

TEST_F(HttpServer, RefusesMalformedRequests) {
  Start();
  for (const std::string_view request :
       {"hello\r\n\r\n", "GET x HTTP/1.1\r\n\r\n", "POST / HTTP/1.1\r\nContent-Length: -1\r\n\r\n",
        "POST / HTTP/1.1\r\nContent-Length: 1\r\nContent-Length: 2\r\n\r\nab",
        "POST / HTTP/1.1\r\nContent-Length: 1\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n",
        "POST / HTTP/1.1\r\nTransfer-Encoding: gzip\r\n\r\n",
        "POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\nzz\r\n"}) {
    EXPECT_THAT(Ask(request), StartsWith("HTTP/1.1 400")) << request;
  }
  const std::string endless(100000, 'a');
  EXPECT_THAT(Ask("GET / HTTP/1.1\r\nX: " + endless), StartsWith("HTTP/1.1 431"));
  EXPECT_THAT(Ask("POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n1;" + endless),
              StartsWith("HTTP/1.1 431"));
}

TEST_F(HttpServer, RefusesAHeadOrABodyThatStalls) {
  Start({.timeout = Duration(300)});
  EXPECT_THAT(Ask("GET / HTTP/1.1\r\nX: y"), StartsWith("HTTP/1.1 408"));
  EXPECT_THAT(Ask("POST / HTTP/1.1\r\nContent-Length: 9\r\n\r\nabc"), HasSubstr("too slowly"));
}

TEST_F(HttpServer, StalledClientsMakeRoomForOthers) {
  Start({.connections = 3, .timeout = std::chrono::hours(1)});
  std::vector<RawClient> stalled;
  for (int i = 0; i < 10; ++i) stalled.emplace_back(port_).Send("GET / HT");
  EXPECT_THAT(Ask(kLastGet), StartsWith("HTTP/1.1 200"));
  EXPECT_EQ(stalled[0].Receive(), "");
}

TEST_F(HttpServer, TurnsAwayClientsBeyondTheLimitAndFinishesItsWorkWhenStopped) {
  std::promise<void> entered;
  std::promise<void> released;
  Start({.connections = 1}, [&](const Request& request) {
    entered.set_value();
    released.get_future().wait();
    return Echo(request);
  });
  RawClient busy = Connect();
  busy.Send("GET /busy HTTP/1.1\r\n\r\n");
  entered.get_future().wait();
  EXPECT_THAT(Connect().Receive(), ::testing::AllOf(StartsWith("HTTP/1.1 503"), HasSubstr("Retry-After")));

  std::thread stopper([&] { server_.reset(); });
  released.set_value();
  EXPECT_THAT(busy.Receive(), EndsWith("GET /busy []"));
  stopper.join();
}

TEST(UnixSocket, WorksInADeepFolderAndAdmitsOnlyThoseWhoMayWriteThere) {
  const testing::TempFolder folder;
  const std::string deep = folder / std::string(150, 'd');
  ASSERT_EQ(mkdir(deep.c_str(), 0755), 0);
  const std::string path = deep + "/serve.sock";
  std::vector<Listener> listeners;
  listeners.push_back(BindUnix(path));
  std::optional<Server> server(std::in_place, std::move(listeners), nullptr, service::ServerLimits{},
                               [](const Request& request) { return JsonResponse(request.local); });

  struct stat status{};
  ASSERT_EQ(stat(path.c_str(), &status), 0);
  EXPECT_EQ(status.st_mode & 0777, 0600U);
  const ShortSocketPath short_path(path);
  EXPECT_EQ(net::Send({.url = "http://localhost/", .unix_socket = short_path.str()}).body, "true\n");
  EXPECT_TRUE(Answers(path));
  server.reset();
  EXPECT_FALSE(Answers(path));
}

}  // namespace
}  // namespace weir::http
