#pragma once

#include "model/eval/metrics/confusion_matrix.h"

#include <filesystem>
#include <map>
#include <set>

namespace moduscope {

/// By a class's name or id, the groups that it is in, the widest first.
using ClassGroups = std::map<std::string, Strings>;

/// From a table with a class and ever wider groups in each row, or from JSON: either an object of
/// groups, which hold lists of classes or further groups, or one that gives each class its group.
/// Throws Error, also if it has none of the matrix's classes.
ClassGroups loadClassGroups(const std::filesystem::path& path, const ConfusionMatrix& matrix);

/// Joins the classes that are confused most, by average linkage, into about as many groups as each
/// then has members.
ClassGroups groupsByConfusion(const ConfusionMatrix& matrix);

/// A matrix in which each closed group is one class.
struct FoldedMatrix {
    struct Entry {
        /// The group, after those around it, or the groups of a single class.
        Strings groups;
        bool isGroup = false;
        std::vector<int64_t> classes;
    };

    /// Its labels are indices into `entries`.
    ConfusionMatrix matrix;
    std::vector<Entry> entries;
};

FoldedMatrix fold(const ConfusionMatrix& matrix, const ClassGroups& groups,
                  const std::set<Strings>& open);

} // namespace moduscope
