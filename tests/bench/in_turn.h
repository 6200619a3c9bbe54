#pragma once

#include <algorithm>
#include <chrono>
#include <functional>
#include <iostream>
#include <vector>

namespace moduscope {

/// Prints a JSON list of each job's median seconds. They run in turn, so that all meet the same
/// noise, after a round that warms up.
inline void printMediansInTurn(const std::vector<std::function<void()>>& jobs, int rounds)
{
    using Clock = std::chrono::steady_clock;
    std::vector<std::vector<double>> seconds(jobs.size());
    for (int round = 0; round <= rounds; ++round) {
        for (size_t i = 0; i < jobs.size(); ++i) {
            const auto start = Clock::now();
            jobs[i]();
            if (round > 0)
                seconds[i].push_back(std::chrono::duration<double>(Clock::now() - start).count());
        }
    }
    for (std::vector<double>& times : seconds) {
        std::ranges::sort(times);
        std::cout << (&times == seconds.data() ? '[' : ',') << times[times.size() / 2];
    }
    std::cout << "]\n";
}

} // namespace moduscope
