#pragma once

#include <condition_variable>
#include <list>
#include <mutex>
#include <thread>

#include "http/connection.h"
#include "service/server_options.h"

namespace weir::http {

// HTTP/1.1 with a thread for each connection, since handlers wait for the disk. At the limit, the
// connection that has been idle longest makes room, so clients that stall cannot shut others out.
// The unix socket is exempt from the limit and from TLS.
class Server {
 public:
  // Starts serving. `handler` runs on many threads; what it throws becomes an error reply.
  Server(std::vector<Listener> listeners, TlsContext tls, const service::ServerLimits& limits,
         Handler handler);
  // Stops accepting, and waits until the requests under way are answered.
  ~Server();

  // For connections from now on.
  void Reconfigure(TlsContext tls, const service::ServerLimits& limits);

 private:
  struct Client {
    std::unique_ptr<Connection> connection;
    std::thread thread;
    bool evicted = false;
  };

  void AcceptUntilStopped();
  void Admit(Accepted accepted, bool local);
  bool MakeRoom();
  void JoinFinished();

  std::vector<Listener> listeners_;
  const Handler handler_;
  Descriptor wake_;
  std::atomic<bool> stopping_ = false;

  std::mutex mutex_;
  std::condition_variable client_left_;
  TlsContext tls_;
  service::ServerLimits limits_;
  std::list<Client> clients_;
  std::list<Client> finished_;

  std::thread acceptor_;
};

}  // namespace weir::http
