#include "model/data/table/packed_dataset.h"

#include "model/data/table/columns.h"
#include "model/data/table/table_dataset.h"
#include "model/inspect/language_kind.h"

namespace moduscope {
namespace {

/// The column of labels, if it is one whose ids have names. Otherwise empty.
std::string namedColumnOf(const UnpackedTable& table, const DataRequest& request)
{
    if (table.classNames.empty() || languageKindOf(request.network) != LanguageKind::None)
        return {};
    Strings wanted = {request.options.labelColumn};
    if (wanted.front().empty()) {
        wanted = labelColumnNames();
        wanted.emplace_back("ner_tags");
        if (table.classNames.size() == 1)
            wanted.push_back(table.classNames.begin()->first);
    }
    for (const std::string& name : wanted) {
        for (const auto& [column, names] : table.classNames) {
            if (loosely(column) == loosely(name))
                return column;
        }
    }
    return {};
}

/// Takes each id where its name would go. Nothing unless the model has a class for every name.
std::optional<LabelMap> mapByNames(const Strings& own, const DataRequest& request)
{
    LabelMap map;
    for (size_t id = 0; id < own.size(); ++id) {
        const LabelMap& given = request.options.labelMap;
        const std::optional<std::string> target =
            given.find(concat(id)) ? given.find(concat(id)) : given.find(own[id]);
        const std::optional<int64_t> known = request.names.find(own[id]);
        if (!target && !known)
            return std::nullopt;
        if (target || known != int64_t(id))
            map.targets[concat(id)] = target ? *target : request.names.names()[*known];
    }
    return map;
}

} // namespace

std::shared_ptr<Dataset> openPackedTable(const UnpackedTable& table, const DataRequest& request)
{
    DataOptions options = request.options;
    ClassNames names = request.names;
    Strings warnings;
    if (table.images)
        options.images = table.images->path();
    if (const std::string column = namedColumnOf(table, request); !column.empty()) {
        const Strings& own = table.classNames.at(column);
        options.labelColumn = column;
        if (names.isEmpty() || names.names().front() == "LABEL_0")
            names = ClassNames(own);
        else if (const std::optional<LabelMap> map = mapByNames(own, request))
            options.labelMap = *map;
        else
            warnings.push_back(
                concat("The data calls its classes ", abridged(own), ", and the model ",
                       abridged(names.names()),
                       ". They are paired by their ids; give --label-map if that is wrong."));
    }
    std::shared_ptr<Dataset> data =
        openTable(table.text, {request.path, request.network, options, names, request.progress});
    data->addRemarks(table.notes, warnings);
    data->keepAlive(table.images);
    return data;
}

} // namespace moduscope
