#pragma once

#include "model/eval/distributed/launch.h"

#include <memory>

namespace c10d {
class TCPStore;
}

namespace moduscope {

/// c10d's table of keys and values, which all ranks reach over TCP. Every call throws if the
/// connection is lost, and blocks for good if the other end has merely stopped.
class Store {
public:
    /// Connects, and serves it first if that falls to this rank. Gives up within seconds.
    explicit Store(const Launch& launch);
    ~Store();
    Store(const Store&) = delete;
    Store& operator=(const Store&) = delete;

    /// Returns the sum. A new key starts at 0.
    int64_t add(const std::string& key, int64_t amount);
    /// Of a few megabytes at most.
    void set(const std::string& key, std::string_view value);
    /// Leaves a value that is already there.
    void setOnce(const std::string& key, std::string_view value);
    std::optional<std::string> find(const std::string& key);
    void erase(const std::string& key);

private:
    std::unique_ptr<c10d::TCPStore> m_store;
};

} // namespace moduscope
