#include "model/eval/metrics/matrix_views.h"

#include "model/base/error.h"

#include <algorithm>
#include <ctime>
#include <iomanip>
#include <map>
#include <numeric>
#include <utility>

namespace moduscope {
namespace {

using Order = std::vector<size_t>;

/// Starts with each class as a chain of its own. Going down from the pair that is confused most,
/// it joins the pair's chains by the ends that are nearest to the two.
Order byConfusion(const ConfusionMatrix& matrix)
{
    struct Link {
        double strength;
        size_t first;
        size_t second;
    };
    const size_t size = matrix.size();
    const std::vector<double> fractions = matrix.normalized();
    std::map<std::pair<size_t, size_t>, double> strengths;
    for (size_t i = 0; i < fractions.size(); ++i) {
        const auto [low, high] = std::minmax(matrix.cells[i].row, matrix.cells[i].column);
        if (low != high)
            strengths[{high, low}] += fractions[i];
    }
    std::vector<Link> links;
    links.reserve(strengths.size());
    for (const auto& [pair, strength] : strengths)
        links.push_back({strength, pair.second, pair.first});
    std::vector<Order> chains(size);
    Order chainOf(size);
    for (size_t index = 0; index < size; ++index) {
        chains[index] = {index};
        chainOf[index] = index;
    }
    std::ranges::stable_sort(links, std::greater(), &Link::strength);
    for (const Link& link : links) {
        if (chainOf[link.first] == chainOf[link.second])
            continue;
        Order& left = chains[chainOf[link.first]];
        Order right = std::exchange(chains[chainOf[link.second]], {});
        if (2 * (std::ranges::find(left, link.first) - left.begin()) < std::ssize(left) - 1)
            std::ranges::reverse(left);
        if (2 * (std::ranges::find(right, link.second) - right.begin()) > std::ssize(right) - 1)
            std::ranges::reverse(right);
        for (const size_t member : right) {
            chainOf[member] = chainOf[link.first];
            left.push_back(member);
        }
    }
    std::ranges::stable_sort(chains, std::greater(), &Order::size);
    Order order;
    for (const Order& chain : chains)
        order.insert(order.end(), chain.begin(), chain.end());
    return order;
}

} // namespace

std::vector<size_t> orderClasses(const ConfusionMatrix& matrix, ClassOrder order)
{
    if (order == ClassOrder::Confusion)
        return byConfusion(matrix);
    Order indices(matrix.size());
    std::iota(indices.begin(), indices.end(), 0);
    if (order == ClassOrder::Error) {
        std::vector<double> errors;
        for (const size_t i : indices) {
            const int64_t support = matrix.rowSum(i);
            errors.push_back(support == 0 ? -1 : 1 - double(matrix.at(i, i)) / double(support));
        }
        std::ranges::stable_sort(indices, std::greater(), [&](size_t i) { return errors[i]; });
    }
    return indices;
}

std::vector<Confusion> worstConfusions(const ConfusionMatrix& matrix, size_t limit)
{
    std::vector<Confusion> cells = matrix.cells;
    std::erase_if(cells, [](const Confusion& cell) { return cell.row == cell.column; });
    std::ranges::stable_sort(cells, std::greater(), &Confusion::count);
    cells.resize(std::min(limit, cells.size()));
    return cells;
}

std::filesystem::path freeMatrixPath(const std::filesystem::path& folder, const std::string& prefix,
                                     bool isNormalized, const std::string& extension)
{
    if (prefix.find('/') != std::string::npos)
        fail("the prefix ", inQuotes(prefix),
             " is the start of a file's name, so it cannot have a slash");
    std::error_code error;
    std::filesystem::create_directories(folder, error);
    if (error)
        fail(folder.string(), ": cannot create the folder: ", lowercase(error.message()));
    // The name has only seconds, so a second picture within one takes the next free second.
    for (std::time_t time = std::time(nullptr);; ++time) {
        std::tm local{};
        localtime_r(&time, &local);
        std::filesystem::path path = folder
            / concat(prefix, isNormalized ? "Normalized_" : "", "Confusion_matrix_",
                     std::put_time(&local, "%Y%m%d-%H%M%S"), '.', extension);
        if (!std::filesystem::exists(std::filesystem::symlink_status(path, error)))
            return path;
    }
}

} // namespace moduscope
