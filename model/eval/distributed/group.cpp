#include "model/eval/distributed/group.h"

#include "model/eval/distributed/exchange.h"

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <utility>

namespace moduscope {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds pause(25);
constexpr std::chrono::seconds farewell(3);

} // namespace

/// What the two threads share. It outlives the group if the store has stopped answering.
class RankGroup::Line {
public:
    explicit Line(Launch place)
        : launch(std::move(place))
    {
    }

    void run()
    {
        try {
            if (const std::unique_ptr<Store> store = connect())
                converse(*store);
        } catch (const Error& error) {
            conclude(error.what());
        } catch (const std::exception&) {
            conclude(concat("the connection to ", storeName(), " was lost"));
        }
        const std::scoped_lock lock(mutex);
        hasFinished = true;
        changed.notify_all();
    }

    /// With the mutex held.
    void throwIfFailed() const
    {
        if (ending && !ending->empty())
            fail(*ending);
        if (!ending && Clock::now() - m_lastAnswer.load() > launch.patience + farewell)
            fail(storeName(), " has not answered for ", launch.patience.count(), " s");
    }

    const Launch launch;
    std::atomic<int64_t> ownProgress = 0;
    std::atomic<int64_t> allProgress = 0;
    std::atomic<bool> isDismissed = false;

    std::mutex mutex;
    std::condition_variable changed;
    // From the group.
    std::optional<std::string> message;
    std::optional<std::string> ownFailure;
    // To the group. An empty ending is success.
    Strings messages;
    std::optional<std::string> ending;
    bool hasFinished = false;

private:
    std::string storeName() const
    {
        return concat(launch.agentServes ? "torchrun's store" : "rank 0", " at ", launch.address,
                      ':', launch.port);
    }

    void conclude(const std::string& failure)
    {
        const std::scoped_lock lock(mutex);
        ending = ending.value_or(failure);
        changed.notify_all();
    }

    std::optional<std::string> take(std::optional<std::string>& slot)
    {
        const std::scoped_lock lock(mutex);
        return std::exchange(slot, std::nullopt);
    }

    std::unique_ptr<Store> connect()
    {
        for (; !isDismissed; std::this_thread::sleep_for(pause)) {
            try {
                return std::make_unique<Store>(launch);
            } catch (const std::exception& exception) {
                if (launch.servesStore())
                    fail("rank 0 cannot listen at ", launch.address, ':', launch.port, ": ",
                         toError(exception).what());
                if (Clock::now() - m_lastAnswer.load() > launch.patience)
                    fail(storeName(), " could not be reached within ", launch.patience.count(),
                         " s");
            }
        }
        return nullptr;
    }

    /// Moves the messages on by a piece. Returns whether there is nothing more to do for now.
    bool pass(Exchange& exchange)
    {
        if (!m_own) {
            m_own = take(message);
            if (m_own)
                m_unsent = *m_own;
        }
        if (!launch.isLast()) {
            m_isSent = m_isSent || (m_own && exchange.sendSome(m_unsent));
            return m_isSent || !m_own;
        }
        if (!m_own || !exchange.hasAllMessages())
            return exchange.receiveSome();
        exchange.end("");
        const std::scoped_lock lock(mutex);
        messages = exchange.takeMessages();
        messages.back() = std::move(*m_own);
        return false;
    }

    void converse(Store& store)
    {
        Exchange exchange(launch, store);
        std::optional<std::string> outcome;
        int64_t reported = 0;
        while (!outcome && !isDismissed) {
            m_lastAnswer = Clock::now();
            exchange.beat();
            bool isIdle = true;
            if (exchange.hasJoined()) {
                if (const std::optional<std::string> failure = take(ownFailure))
                    exchange.end(concat("rank ", launch.rank, " failed: ", *failure));
                const int64_t done = ownProgress;
                allProgress = exchange.addProgress(done - std::exchange(reported, done));
                isIdle = pass(exchange);
                outcome = exchange.ending();
            }
            if (isIdle && !outcome)
                std::this_thread::sleep_for(pause);
        }
        if (!outcome)
            return;
        conclude(*outcome);
        exchange.leave();
        // The others need the store to learn the ending, and late ones need the last rank too.
        while ((launch.servesStore() || launch.isLast()) && !isDismissed
               && !exchange.haveAllLeft()) {
            exchange.beat();
            std::this_thread::sleep_for(pause);
        }
    }

    std::atomic<Clock::time_point> m_lastAnswer = Clock::now();
    std::optional<std::string> m_own;
    std::string_view m_unsent;
    bool m_isSent = false;
};

RankGroup::RankGroup(Launch launch)
    : m_line(std::make_shared<Line>(std::move(launch)))
    , m_thread(&Line::run, m_line)
{
}

RankGroup::~RankGroup()
{
    std::unique_lock lock(m_line->mutex);
    const auto hasFinished = [&] { return m_line->hasFinished; };
    m_line->changed.wait_for(lock, farewell, hasFinished);
    m_line->isDismissed = true;
    if (m_line->changed.wait_for(lock, farewell, hasFinished))
        m_thread.join();
    else
        m_thread.detach();
}

const Launch& RankGroup::launch() const
{
    return m_line->launch;
}

int64_t RankGroup::advance(int64_t done)
{
    m_line->ownProgress = done;
    const std::scoped_lock lock(m_line->mutex);
    m_line->throwIfFailed();
    return m_line->allProgress;
}

Strings RankGroup::gather(std::string message, const Progress& progress, int64_t total)
{
    std::unique_lock lock(m_line->mutex);
    m_line->message = std::move(message);
    // Polled, as a signal handler may ask for the stop.
    while (!m_line->changed.wait_for(lock, 4 * pause, [&] { return m_line->ending.has_value(); })) {
        m_line->throwIfFailed();
        lock.unlock();
        progress.advance(m_line->allProgress, total);
        lock.lock();
    }
    m_line->throwIfFailed();
    return std::move(m_line->messages);
}

void RankGroup::abandon(const std::string& cause)
{
    const std::scoped_lock lock(m_line->mutex);
    m_line->ownFailure = cause;
}

} // namespace moduscope
