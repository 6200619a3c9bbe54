#include "model/diagnosis/class_groups.h"

#include "model/base/json.h"
#include "model/base/table.h"
#include "model/import/packed_table.h"

#include <algorithm>
#include <cmath>
#include <queue>

namespace moduscope {
namespace {

void place(ClassGroups& groups, const std::string& name, const Strings& around)
{
    if (const auto [known, isNew] = groups.try_emplace(name, around); known->second != around)
        fail(inQuotes(name), " is in two groups");
}

void addGroups(const OrderedJson& json, const Strings& around, ClassGroups& groups)
{
    constexpr size_t deepest = 50;
    if (around.size() > deepest)
        fail("its groups are more than ", deepest, " levels deep");
    if (json.is_primitive()) {
        place(groups, json.is_string() ? json.get<std::string>() : jsonText(json), around);
        return;
    }
    for (const auto& [key, value] : json.items()) {
        Strings inner = around;
        if (json.is_object())
            inner.push_back(value.is_string() ? value.get<std::string>() : key);
        addGroups(json.is_object() && value.is_string() ? OrderedJson(key) : value, inner, groups);
    }
}

ClassGroups groupsInTable(const Table& table)
{
    if (table.columnCount() < 2)
        fail("it needs a column of classes and one of their groups");
    ClassGroups groups;
    for (size_t row = 0; row < table.rowCount(); ++row) {
        Strings around;
        for (size_t column = table.columnCount() - 1; column > 0; --column) {
            if (!table.cell(row, column).empty())
                around.emplace_back(table.cell(row, column));
        }
        inContext(concat("line ", table.lineOf(row)),
                  [&] { place(groups, std::string(table.cell(row, 0)), around); });
    }
    return groups;
}

/// A class such as "tabby, tabby cat" also goes by its first name.
std::string firstNameOf(const ConfusionMatrix& matrix, size_t index)
{
    const std::string name = matrix.nameAt(index);
    return name.substr(0, name.find(", "));
}

/// Null if the class is in no group.
const Strings* groupsOf(const ConfusionMatrix& matrix, size_t index, const ClassGroups& groups)
{
    for (const std::string& name :
         {matrix.nameAt(index), firstNameOf(matrix, index), concat(matrix.labels[index])}) {
        if (const auto found = groups.find(name); found != groups.end())
            return &found->second;
    }
    return nullptr;
}

/// Indices into the matrix. Some are empty.
std::vector<std::vector<size_t>> linkedClasses(const ConfusionMatrix& matrix)
{
    const auto side = size_t(std::ceil(std::sqrt(matrix.size())));
    std::vector<std::vector<size_t>> members(matrix.size());
    std::vector<std::map<size_t, double>> links(matrix.size());
    for (size_t index = 0; index < members.size(); ++index)
        members[index] = {index};
    for (size_t cell = 0; const double share : matrix.normalized()) {
        if (const auto [row, column, count] = matrix.cells[cell++]; row != column)
            links[column][row] = links[row][column] += share;
    }
    const auto strengthOf = [&](size_t first, size_t second) {
        return links[first][second] / double(members[first].size() * members[second].size());
    };
    std::priority_queue<std::tuple<double, size_t, size_t>> queue;
    const auto offer = [&](size_t group) {
        for (const auto& [other, sum] : links[group])
            queue.emplace(strengthOf(group, other), group, other);
    };
    for (size_t index = 0; index < members.size(); ++index)
        offer(index);
    for (size_t left = members.size(); left > side && !queue.empty();) {
        const auto [strength, kept, gone] = queue.top();
        queue.pop();
        // An entry is out of date once either group has changed.
        if (!links[kept].contains(gone) || strength != strengthOf(kept, gone)
            || members[kept].size() + members[gone].size() > 2 * side)
            continue;
        std::ranges::copy(std::exchange(members[gone], {}), std::back_inserter(members[kept]));
        for (const auto& [other, sum] : std::exchange(links[gone], {})) {
            links[other].erase(gone);
            if (other != kept)
                links[other][kept] = links[kept][other] += sum;
        }
        offer(kept);
        --left;
    }
    return members;
}

} // namespace

ClassGroups loadClassGroups(const std::filesystem::path& path, const ConfusionMatrix& matrix)
{
    return inContext(path.string(), [&] {
        const std::string text = readTableText(path);
        ClassGroups groups;
        if (lowercase(path.extension().string()) == ".json")
            addGroups(parseJson(text), {}, groups);
        else
            groups = groupsInTable(Table(text));
        std::erase_if(groups, [](const auto& entry) { return entry.second.empty(); });
        for (size_t index = 0; index < matrix.size(); ++index) {
            if (groupsOf(matrix, index, groups) != nullptr)
                return groups;
        }
        fail("it puts none of the run's classes, such as ", inQuotes(matrix.nameAt(0)),
             ", into a group");
    });
}

ClassGroups groupsByConfusion(const ConfusionMatrix& matrix)
{
    std::vector<std::vector<size_t>> linked = linkedClasses(matrix);
    const auto alone = std::ranges::count(linked, 1, &std::vector<size_t>::size);
    ClassGroups groups;
    for (std::vector<size_t>& members : linked) {
        std::ranges::sort(members);
        Strings names;
        for (const size_t index : members)
            names.push_back(firstNameOf(matrix, index));
        for (const size_t index : members) {
            if (members.size() > 1 || double(alone) > std::sqrt(matrix.size()))
                groups[matrix.nameAt(index)] = {members.size() > 1 ? abridged(names, 2) : "others"};
        }
    }
    return groups;
}

FoldedMatrix fold(const ConfusionMatrix& matrix, const ClassGroups& groups,
                  const std::set<Strings>& open)
{
    // By its groups, and for a single class by its index too.
    std::map<std::pair<Strings, std::optional<size_t>>, std::vector<size_t>> entries;
    for (size_t index = 0; index < matrix.size(); ++index) {
        const Strings* around = groupsOf(matrix, index, groups);
        Strings shown;
        bool isClosed = false;
        while (around != nullptr && shown.size() < around->size() && !isClosed) {
            shown.push_back((*around)[shown.size()]);
            isClosed = !open.contains(shown);
        }
        entries[{shown, isClosed ? std::nullopt : std::optional(index)}].push_back(index);
    }
    FoldedMatrix folded;
    std::vector<size_t> places(matrix.size());
    for (const auto& [key, members] : entries) {
        const auto& [shown, single] = key;
        folded.matrix.labels.push_back(std::ssize(folded.entries));
        folded.matrix.names.push_back(single ? matrix.nameAt(*single) : "▸ " + shown.back());
        FoldedMatrix::Entry& entry =
            folded.entries.emplace_back(FoldedMatrix::Entry{shown, !single});
        for (const size_t index : members) {
            places[index] = folded.entries.size() - 1;
            entry.classes.push_back(matrix.labels[index]);
        }
    }
    std::vector<Confusion> cells = matrix.cells;
    for (Confusion& cell : cells)
        cell = {places[cell.row], places[cell.column], cell.count};
    folded.matrix.setCells(std::move(cells));
    return folded;
}

} // namespace moduscope
