#include "model/data/table/column_roles.h"

#include "model/base/table.h"
#include "model/data/files/file_list.h"
#include "model/data/files/folder_walk.h"
#include "model/data/sound/sound.h"
#include "model/data/table/tag_columns.h"
#include "model/data/text/text_inputs.h"
#include "model/graph/program.h"
#include "model/inspect/classifier.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

namespace moduscope {
namespace {

using Kind = Dataset::Kind;
using Indices = std::vector<size_t>;

template <typename Predicate> Indices where(Indices columns, const Predicate& holds)
{
    std::erase_if(columns, [&](size_t column) { return !holds(column); });
    return columns;
}

class Chooser {
public:
    Chooser(const Columns& columns, const DataRequest& request)
        : m_columns(columns)
        , m_request(request)
    {
        if (const Shape shape = sampleShapeOf(request.network); !shape.empty())
            m_width = std::accumulate(shape.begin(), shape.end(), int64_t{1}, std::multiplies());
    }

    ColumnRoles choose() &&
    {
        const DataOptions& options = m_request.options;
        for (const std::string& name : options.inputColumns)
            m_roles.inputs.push_back(m_columns.require(name));
        m_roles.label = options.labelColumn.empty() ? m_columns.find(labelColumnNames())
                                                    : m_columns.require(options.labelColumn);
        if (options.labelColumn.empty() && std::ranges::count(m_roles.inputs, m_roles.label) > 0)
            m_roles.label.reset();

        for (const std::string& name : options.asideColumns) {
            if (const std::optional<size_t> column = m_columns.find({name}))
                m_aside.push_back(*column);
        }

        if (const auto ids = findImageIds()) {
            m_imageIds = ids;
            m_roles.inputs = {*ids};
        }
        if (!m_roles.label && m_columns.count > 2)
            m_roles.tags =
                findTagColumns(m_columns, freeColumns(),
                               m_width < int64_t(m_columns.count) ? m_width : 0, m_request);
        const Indices sources = m_roles.inputs.empty() ? freeColumns() : m_roles.inputs;
        if (sources.empty())
            fail("it has no column besides the labels");
        const Indices images = where(sources, [&](size_t column) { return hasPaths(column); });
        const Indices words = where(sources, [&](size_t column) { return !hasNumbers(column); });
        if (!images.empty() && !takesText(m_request.network, m_request.options))
            chooseImages(images);
        else if (!words.empty()
                 && (takesText(m_request.network, m_request.options)
                     || words.size() == sources.size()))
            chooseTexts();
        else
            chooseFeatures();

        constexpr std::array kinds = {"Images", "Tensors", "Features", "Text", "Sound"};
        m_roles.description =
            concat(kinds.at(size_t(m_roles.kind)), ": ", titles(m_roles.inputs), ". Labels: ",
                   m_roles.label              ? m_columns.title(*m_roles.label)
                       : m_roles.tags.empty() ? "none"
                                              : titles(m_roles.tags),
                   '.');
        return std::move(m_roles);
    }

private:
    bool hasNumbers(size_t column) const { return m_columns.mostly(column, isNumber); }
    bool hasPaths(size_t column) const
    {
        return column == m_imageIds || m_columns.mostly(column, isNamedLikeSample);
    }

    /// The column that names images without their extension, if none names them with it.
    std::optional<size_t> findImageIds() const
    {
        // A table of pixels has a column for each.
        constexpr size_t widestList = 60;
        if (m_columns.count > widestList || (m_width > 0 && int64_t(m_columns.count) >= m_width)
            || takesText(m_request.network, m_request.options) || !takesImages(m_request.network)
            || m_roles.inputs.size() > 1)
            return std::nullopt;
        Indices candidates;
        for (size_t column = 0; column < m_columns.count; ++column) {
            if (hasPaths(column))
                return std::nullopt;
            const bool isNamed = !m_columns.names.empty()
                && std::ranges::count(imageColumnNames(), loosely(m_columns.names[column]), loosely)
                    > 0;
            if (column != m_roles.label && (isNamed || column == 0))
                candidates.insert(isNamed ? candidates.begin() : candidates.end(), column);
        }
        if (!m_roles.inputs.empty())
            candidates = m_roles.inputs;
        for (const size_t column : candidates) {
            if (findImageFolder(m_columns, column, m_request))
                return column;
        }
        // Too few columns for the pixels of any image, so opening them will ask for their folder.
        return m_width > 0 && m_columns.count <= 3 && !candidates.empty()
            ? std::optional(candidates.front())
            : std::nullopt;
    }
    bool hasSentences(size_t column) const
    {
        return m_columns.mostly(column, [](std::string_view cell) {
            return std::ranges::count(cell, ' ') > 1 || cell.size() > 40;
        });
    }

    std::string titles(const Indices& columns) const
    {
        Strings all;
        for (const size_t column : columns)
            all.push_back(m_columns.title(column));
        return abridged(all);
    }

    /// Those that have no role yet, and do more than number the rows.
    Indices freeColumns() const
    {
        Indices all(m_columns.count);
        std::iota(all.begin(), all.end(), 0);
        return where(all, [&](size_t column) {
            const bool isIndex = !m_columns.names.empty()
                && std::ranges::count(indexColumnNames(), loosely(m_columns.names[column])) > 0
                && !hasPaths(column);
            return !isIndex && column != m_roles.label
                && std::ranges::count(m_roles.inputs, column)
                    + std::ranges::count(m_roles.tags, column) + std::ranges::count(m_aside, column)
                == 0;
        });
    }

    bool hasClassNames(size_t column) const
    {
        return m_columns.mostly(column, [&](std::string_view cell) {
            return m_request.names.find(std::string(cell)).has_value();
        });
    }

    bool couldBeLabels(size_t column) const
    {
        constexpr size_t enoughRows = 20;
        const auto isId = [](std::string_view cell) { return wholeNumberIn(cell).has_value(); };
        if (hasClassNames(column))
            return true;
        std::set<std::string_view> values;
        for (size_t row = 0; row < m_columns.rows; ++row) {
            const std::string_view cell = m_columns.cell(row, column);
            if (std::isfinite(numberIn(cell).value_or(NAN)) && !isId(cell))
                return false;
            values.insert(cell);
        }
        return !hasSentences(column)
            && (values.size() < m_columns.rows || m_columns.rows < enoughRows);
    }

    void chooseLabel(const Indices& columns)
    {
        if (m_roles.label || !m_roles.tags.empty())
            return;
        const Indices candidates =
            where(columns, [&](size_t column) { return couldBeLabels(column); });
        if (candidates.size() > 1) {
            const int64_t surplus = std::ssize(candidates) - likelyClassCount(m_request.network);
            fail("it is unclear which column has the labels: ", titles(candidates),
                 " could. Name it with --label-column",
                 !allowsTags(m_request) || surplus < 0 ? ""
                     : surplus == 0 && !asksForTags(m_request)
                     ? ", or if each is a tag, give --task multi-label"
                     : ", or if some are tags, map the others to -100 with --label-map");
        }
        if (!candidates.empty())
            m_roles.label = candidates.front();
    }

    void requireAtMost(size_t most, std::string_view what) const
    {
        if (m_roles.inputs.size() > most) {
            fail("it is unclear which column has the ", what, ": ", titles(m_roles.inputs),
                 " could. Name ", most == 1 ? "it" : "it, or the two of a pair,",
                 " with --input-column");
        }
    }

    void chooseImages(const Indices& images)
    {
        m_roles.kind =
            m_columns.mostly(images.front(), isNamedLikeSound) ? Kind::Sound : Kind::Images;
        m_roles.inputs = images;
        if (m_request.options.labelColumn.empty()) {
            const auto named = m_columns.find(
                {"mask", "masks", "mask path", "mask file", "segmentation", "annotation"});
            if (named && hasPaths(*named))
                m_roles.label = named;
            else if (!m_roles.label && images.size() == 2 && m_columns.count == 2
                     && m_columns.names.empty())
                m_roles.label = images.back();
        }
        m_roles.hasMasks =
            m_roles.kind == Kind::Images && m_roles.label && hasPaths(*m_roles.label);
        if (m_roles.hasMasks)
            std::erase(m_roles.inputs, *m_roles.label);
        if (m_roles.inputs.empty())
            fail("it lists masks, but no images");
        requireAtMost(1, m_roles.kind == Kind::Images ? "images" : "sounds");
        const Indices rest = freeColumns();
        // Tiny ImageNet lists each image with its class and the four edges of a box.
        const bool hasBox = m_columns.names.empty() && rest.size() == 5;
        const Indices likely = where(rest, [&](size_t column) {
            return rest.size() == 1 || (!hasNumbers(column) && (hasBox || hasClassNames(column)));
        });
        if (!m_roles.label && m_roles.tags.empty() && likely.size() == 1)
            m_roles.label = likely.front();
        chooseLabel(rest);
    }

    void chooseTexts()
    {
        m_roles.kind = Kind::Text;
        Indices& inputs = m_roles.inputs;
        for (const auto& [first, second] : textPairNames()) {
            if (inputs.empty() && m_columns.find({first}) && m_columns.find({second}))
                inputs = {m_columns.require(first), m_columns.require(second)};
        }
        if (const auto named = inputs.empty() ? m_columns.find(textColumnNames()) : std::nullopt)
            inputs = {*named};
        if (inputs.empty())
            inputs = where(freeColumns(), [&](size_t column) { return hasSentences(column); });
        if (inputs.empty()) {
            // Texts of a word or two look like labels, so numbers have the first claim.
            chooseLabel(where(freeColumns(), [&](size_t column) { return hasNumbers(column); }));
            chooseLabel(freeColumns());
            inputs = where(freeColumns(), [&](size_t column) { return !hasNumbers(column); });
        }
        if (inputs.empty())
            fail("no column has text. Name it with --input-column");
        requireAtMost(2, "text");
        chooseLabel(freeColumns());
    }

    void chooseFeatures()
    {
        if (!m_roles.inputs.empty()) {
            chooseLabel(freeColumns());
            return;
        }
        const auto numeric = [&] {
            return where(freeColumns(), [&](size_t column) { return hasNumbers(column); });
        };
        if (m_width == 0 || std::ssize(numeric()) < m_width + (m_roles.label ? 0 : 1))
            std::erase_if(m_aside, [&](size_t column) { return hasNumbers(column); });
        // A column called "y" beside "x" is a feature, if the model needs it as one.
        if (m_roles.label && m_request.options.labelColumn.empty() && hasNumbers(*m_roles.label)
            && !couldBeLabels(*m_roles.label) && std::ssize(numeric()) < m_width + 1
            && lowercase(m_columns.names[*m_roles.label]) == "y")
            m_roles.label.reset();
        if (std::ssize(numeric()) <= m_width || m_width == 0)
            chooseLabel(where(freeColumns(), [&](size_t column) { return !hasNumbers(column); }));
        if (const Indices rest = numeric(); rest.size() > 1 && std::ssize(rest) != m_width)
            chooseLabel({rest.front(), rest.back()});
        m_roles.inputs = numeric();
        if (m_width > 0 && std::ssize(m_roles.inputs) != m_width) {
            fail("the model takes ", counted(m_width, "feature"), ", but it has ",
                 m_roles.inputs.size(), ": ", titles(m_roles.inputs),
                 ". Choose the columns with --input-column and --label-column");
        }
        if (m_roles.inputs.empty())
            fail("no column has numbers, text or the paths of images");
    }

    const Columns& m_columns;
    const DataRequest& m_request;
    /// How many values the model takes for a sample. 0 if unknown.
    int64_t m_width = 0;
    std::optional<size_t> m_imageIds;
    Indices m_aside;
    ColumnRoles m_roles;
};

} // namespace

ColumnRoles ColumnRoles::of(const Columns& columns, const DataRequest& request)
{
    return Chooser(columns, request).choose();
}

Shape sampleShapeOf(const Network& network)
{
    const std::vector<InputSpec>& inputs = network.program().listing().inputs;
    const Shape shape = inputs.empty() ? Shape() : inputs.front().recordedShape.value_or(Shape());
    // The length of a sequence is only that of the example.
    if (shape.size() < 2 || inputs.front().dtype.starts_with("int"))
        return {};
    return {shape.begin() + 1, shape.end()};
}

} // namespace moduscope
