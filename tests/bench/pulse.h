#pragma once

#include <QElapsedTimer>
#include <QTimer>

#include <algorithm>
#include <utility>

namespace moduscope {

/// Asks for a turn of the event loop every 2 ms, so a longer gap is what a click would wait.
class Pulse {
public:
    Pulse()
    {
        m_timer.setTimerType(Qt::PreciseTimer);
        m_timer.callOnTimeout([this] { beat(); });
        m_timer.start(2);
        m_gap.start();
    }

    /// The longest gap since the last call, in seconds.
    double take()
    {
        beat();
        return std::exchange(m_longest, 0);
    }

private:
    void beat()
    {
        m_longest = std::max(m_longest, double(m_gap.nsecsElapsed()) / 1e9);
        m_gap.start();
    }

    QTimer m_timer;
    QElapsedTimer m_gap;
    double m_longest = 0;
};

} // namespace moduscope
