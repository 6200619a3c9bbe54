#include "model/eval/distributed/exchange.h"

#include "model/base/error.h"

#include <algorithm>
#include <utility>

namespace moduscope {
namespace {

/// The store refuses values of over 8 MB. A shorter piece is a message's last.
constexpr size_t pieceSize = size_t{1} << 20;

std::string ticketKey(int rank)
{
    return concat("moduscope/tickets/", rank);
}

std::string welcomeKey(int rank, int64_t ticket)
{
    return concat("moduscope/welcome/", rank, '/', ticket);
}

} // namespace

Exchange::Exchange(const Launch& launch, Store& store)
    : m_launch(launch)
    , m_store(store)
    , m_peers(launch.size)
{
    if (launch.isLast())
        m_session = concat("moduscope/", store.add("moduscope/sessions", 1), '/');
    else
        m_peers[launch.rank].ticket = store.add(ticketKey(launch.rank), 1);
}

void Exchange::beat()
{
    const int last = m_launch.size - 1;
    if (!hasJoined()) {
        m_session =
            m_store.find(welcomeKey(m_launch.rank, m_peers[m_launch.rank].ticket)).value_or("");
    }
    if (hasJoined()) {
        m_store.add(concat(m_session, "beats/", m_launch.rank), 1);
        for (int rank = 0; rank <= last; ++rank) {
            if (m_launch.isLast() != (rank == last) && !m_peers[rank].isComplete)
                watch(rank);
        }
    } else if (Clock::now() - m_peers[last].lastHeard > m_launch.patience) {
        fail("rank ", last, " did not start within ", m_launch.patience.count(), " s");
    }
}

void Exchange::watch(int rank)
{
    Peer& peer = m_peers[rank];
    const int64_t beats = m_store.add(concat(m_session, "beats/", rank), 0);
    if (std::exchange(peer.beats, beats) != beats) {
        peer.lastHeard = Clock::now();
    } else if (Clock::now() - peer.lastHeard > m_launch.patience) {
        end(concat("rank ", rank,
                   beats == 0 ? " did not start within " : " has given no sign of life for ",
                   m_launch.patience.count(), " s"));
    }
    // A ticket from before is answered too, which nobody reads. Once a rank has joined, a new
    // ticket is of a later run.
    if (m_launch.isLast() && beats == 0) {
        const int64_t ticket = m_store.add(ticketKey(rank), 0);
        if (std::exchange(peer.ticket, ticket) != ticket)
            m_store.set(welcomeKey(rank, ticket), m_session);
    }
}

int64_t Exchange::addProgress(int64_t amount)
{
    return m_store.add(m_session + "progress", amount);
}

bool Exchange::sendSome(std::string_view& rest)
{
    const std::string_view piece = rest.substr(0, pieceSize);
    rest.remove_prefix(piece.size());
    m_store.set(concat(m_session, "message/", m_launch.rank, '/', m_peers[m_launch.rank].pieces++),
                piece);
    return piece.size() < pieceSize;
}

bool Exchange::receiveSome()
{
    for (int rank = 0; rank < m_launch.size - 1; ++rank) {
        Peer& peer = m_peers[rank];
        const std::string key = concat(m_session, "message/", rank, '/', peer.pieces);
        if (const auto piece = peer.isComplete ? std::nullopt : m_store.find(key)) {
            m_store.erase(key);
            peer.message += *piece;
            peer.isComplete = piece->size() < pieceSize;
            ++peer.pieces;
            return false;
        }
    }
    return true;
}

bool Exchange::hasAllMessages() const
{
    return std::ranges::count(m_peers, true, &Peer::isComplete) == m_launch.size - 1;
}

Strings Exchange::takeMessages()
{
    Strings messages;
    for (Peer& peer : m_peers)
        messages.push_back(std::exchange(peer.message, {}));
    return messages;
}

void Exchange::end(const std::string& failure)
{
    // To the store an empty value is none.
    m_store.setOnce(m_session + "ending", '.' + failure);
}

std::optional<std::string> Exchange::ending()
{
    const std::optional<std::string> value = m_store.find(m_session + "ending");
    return value ? std::optional(value->substr(1)) : std::nullopt;
}

void Exchange::leave()
{
    m_store.add(m_session + "left", 1);
}

bool Exchange::haveAllLeft()
{
    return m_store.add(m_session + "left", 0) >= m_launch.size;
}

} // namespace moduscope
