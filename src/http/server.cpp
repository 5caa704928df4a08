#include "http/server.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>

#include <csignal>

namespace weir::http {
namespace {

constexpr Duration kSweepInterval(100);

void TurnAway(const Accepted& accepted, bool encrypted) {
  if (encrypted) return;  // A handshake would hold up the accepting thread.
  const std::string reply =
      Serialize(ErrorResponse(Refusal(503, "Weir has too many connections open. Try again shortly.")), false);
  send(accepted.socket.get(), reply.data(), reply.size(), MSG_NOSIGNAL);
  shutdown(accepted.socket.get(), SHUT_WR);
}

}  // namespace

Server::Server(std::vector<Listener> listeners, TlsContext tls, const service::ServerLimits& limits,
               Handler handler)
    : listeners_(std::move(listeners)),
      handler_(std::move(handler)),
      wake_(eventfd(0, EFD_CLOEXEC)),
      tls_(std::move(tls)),
      limits_(limits) {
  for (const Listener& listener : listeners_) {
    if (listen(listener.socket.get(), SOMAXCONN) != 0) {
      Fail(ErrorCode::kBusy, "Cannot listen on {}: {}.", listener.address,
           std::generic_category().message(errno));
    }
  }
  acceptor_ = std::thread([this] { AcceptUntilStopped(); });
}

Server::~Server() {
  stopping_ = true;
  eventfd_write(wake_.get(), 1);
  acceptor_.join();
  listeners_.clear();

  std::unique_lock lock(mutex_);
  const Deadline patience = Deadline::clock::now() + limits_.timeout;
  while (!clients_.empty()) {
    for (const Client& client : clients_) {
      if (!client.connection->HangUpIfIdle() && Deadline::clock::now() > patience)
        client.connection->StopReading();
    }
    client_left_.wait_for(lock, kSweepInterval);
  }
  lock.unlock();
  JoinFinished();
}

void Server::Reconfigure(TlsContext tls, const service::ServerLimits& limits) {
  const std::lock_guard lock(mutex_);
  tls_ = std::move(tls);
  limits_ = limits;
}

void Server::AcceptUntilStopped() {
  // OpenSSL writes without MSG_NOSIGNAL. The connections' threads inherit this mask.
  sigset_t broken_pipe;
  sigemptyset(&broken_pipe);
  sigaddset(&broken_pipe, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &broken_pipe, nullptr);

  std::vector<pollfd> watched{{.fd = wake_.get(), .events = POLLIN}};
  for (const Listener& listener : listeners_)
    watched.push_back({.fd = listener.socket.get(), .events = POLLIN});
  while (!stopping_) {
    poll(watched.data(), watched.size(), 1000);
    JoinFinished();
    for (size_t i = 0; i < listeners_.size(); ++i) {
      if (watched[i + 1].revents == 0) continue;
      if (Accepted accepted = Accept(listeners_[i]); accepted.socket) {
        Admit(std::move(accepted), listeners_[i].local);
      } else if (errno == EMFILE || errno == ENFILE) {
        std::this_thread::sleep_for(kSweepInterval);  // The client stays queued until a descriptor is free.
      }
    }
  }
}

void Server::Admit(Accepted accepted, bool local) {
  const std::lock_guard lock(mutex_);
  if (!local && !MakeRoom()) {
    TurnAway(accepted, tls_ != nullptr);
    return;
  }
  const auto client = clients_.insert(
      clients_.end(), {.connection = std::make_unique<Connection>(std::move(accepted), local,
                                                                  local ? nullptr : tls_, limits_.timeout)});
  try {
    client->thread = std::thread([this, client] {
      client->connection->Serve(handler_, stopping_);
      const std::lock_guard leaving(mutex_);
      client->connection.reset();
      finished_.splice(finished_.end(), clients_, client);
      client_left_.notify_all();
    });
  } catch (const std::system_error&) {
    clients_.erase(client);  // Out of threads: this client is dropped, and the others go on.
  }
}

bool Server::MakeRoom() {
  int64_t open = 0;
  Client* idlest = nullptr;
  Deadline earliest = Deadline::max();
  for (Client& client : clients_) {
    if (client.evicted || client.connection->local()) continue;
    ++open;
    if (const auto since = client.connection->idle_since(); since && *since < earliest) {
      earliest = *since;
      idlest = &client;
    }
  }
  if (open < limits_.connections) return true;
  if (idlest == nullptr || !idlest->connection->HangUpIfIdle()) return false;
  idlest->evicted = true;
  return true;
}

void Server::JoinFinished() {
  std::list<Client> finished;
  {
    const std::lock_guard lock(mutex_);
    finished.swap(finished_);
  }
  for (Client& client : finished) client.thread.join();
}

}  // namespace weir::http
