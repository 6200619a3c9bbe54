#pragma once

#include "model/base/text.h"
#include "model/eval/distributed/store.h"

namespace moduscope {

/// One rank's side of gathering a message from each at the last. Nothing in it waits for another
/// rank: its calls are repeated, and each shows the others that this rank is alive.
///
/// The store outlives a run, as when torchrun restarts its workers, and the ranks' counts of
/// restarts need not agree. So the last rank opens a new session in it, and tells its number to
/// each rank that has drawn a ticket.
class Exchange {
public:
    Exchange(const Launch& launch, Store& store);

    /// Gives a sign of life and looks for the others'. Ends the session if one has been silent for
    /// too long.
    void beat();
    /// Whether this rank knows the session. The other calls need that.
    bool hasJoined() const { return !m_session.empty(); }

    /// Adds to a sum over all ranks, and returns it.
    int64_t addProgress(int64_t amount);
    /// Sends the start of `rest`, and takes that off it. Returns whether the message is complete.
    bool sendSome(std::string_view& rest);
    /// On the last rank: reads some of what the others have sent. Returns whether it had to stop
    /// short for lack of more.
    bool receiveSome();
    bool hasAllMessages() const;
    /// By rank.
    Strings takeMessages();

    /// The first ending that any rank gives holds for all. An empty one is success.
    void end(const std::string& failure);
    std::optional<std::string> ending();
    /// Says that this rank knows the ending.
    void leave();
    bool haveAllLeft();

private:
    using Clock = std::chrono::steady_clock;

    struct Peer {
        int64_t ticket = 0;
        int64_t beats = 0;
        Clock::time_point lastHeard = Clock::now();
        std::string message;
        int64_t pieces = 0;
        bool isComplete = false;
    };

    void watch(int rank);

    const Launch& m_launch;
    Store& m_store;
    /// What its keys start with.
    std::string m_session;
    /// By rank.
    std::vector<Peer> m_peers;
};

} // namespace moduscope
