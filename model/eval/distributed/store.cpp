#include "model/eval/distributed/store.h"

#include "model/base/error.h"

#include <c10/util/Logging.h>
#include <sys/socket.h>
#include <torch/csrc/distributed/c10d/TCPStore.hpp>
#include <unistd.h>

#include <netdb.h>
#include <system_error>

namespace moduscope {
namespace {

std::vector<uint8_t> bytesOf(std::string_view text)
{
    return {text.begin(), text.end()};
}

/// The store asks for no password, and by itself would listen on every interface.
int listenOn(const std::string& host, uint16_t port)
{
    const addrinfo wanted = {.ai_socktype = SOCK_STREAM};
    addrinfo* found = nullptr;
    if (const int error = getaddrinfo(host.c_str(), std::to_string(port).c_str(), &wanted, &found);
        error != 0)
        fail("MASTER_ADDR cannot be resolved: ", lowercase(gai_strerror(error)));
    const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> addresses(found, freeaddrinfo);
    int cause = 0;
    for (const addrinfo* address = found; address != nullptr; address = address->ai_next) {
        const int listener = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
        const int on = 1;
        if (setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) == 0
            && bind(listener, address->ai_addr, address->ai_addrlen) == 0
            && listen(listener, SOMAXCONN) == 0)
            return listener;
        cause = errno;
        close(listener);
    }
    fail(cause == EADDRNOTAVAIL ? "MASTER_ADDR is no address of the machine that rank 0 runs on"
                                : causeOf(cause));
}

} // namespace

Store::Store(const Launch& launch)
{
    // It would log every failed attempt to stderr, with a backtrace.
    constexpr int onlyFatal = 3;
    FLAGS_caffe2_log_level = onlyFatal;

    c10d::TCPStoreOptions options;
    options.port = launch.port;
    options.isServer = launch.servesStore();
    options.waitWorkers = false;
    options.timeout = std::chrono::seconds(options.isServer ? 10 : 1);
    const std::string host = launch.address == "localhost" ? "127.0.0.1" : launch.address;
    if (options.isServer)
        options.masterListenFd = listenOn(host, launch.port);
    m_store = std::make_unique<c10d::TCPStore>(host, options);
    m_store->setTimeout(launch.patience);
}

Store::~Store() = default;

int64_t Store::add(const std::string& key, int64_t amount)
{
    return m_store->add(key, amount);
}

void Store::set(const std::string& key, std::string_view value)
{
    m_store->set(key, bytesOf(value));
}

void Store::setOnce(const std::string& key, std::string_view value)
{
    m_store->compareSet(key, {}, bytesOf(value));
}

std::optional<std::string> Store::find(const std::string& key)
{
    if (!m_store->check({key}))
        return std::nullopt;
    const std::vector<uint8_t> value = m_store->get(key);
    return std::string(value.begin(), value.end());
}

void Store::erase(const std::string& key)
{
    m_store->deleteKey(key);
}

} // namespace moduscope
