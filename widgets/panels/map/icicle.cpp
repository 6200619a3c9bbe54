#include "widgets/panels/map/icicle.h"

namespace moduscope {
namespace {

constexpr double narrowest = 4;

void addMember(const Breakdown& breakdown, Icicle::Cell& cell, const Part& part, double width)
{
    const Outline::Node& node = breakdown.network()->outline().nodes()[part.node];
    const Portion portion = breakdown.of(part);
    const auto widen = [](Icicle::Range& range, size_t begin, size_t end) {
        range = {range.begin == range.end ? begin : range.begin, end};
    };
    if (part.name) {
        widen(cell.names, *part.name, *part.name + 1);
    } else {
        widen(cell.nodes, part.node, node.end);
        widen(cell.names, node.tensorsBegin, node.tensorsEnd);
    }
    if (cell.members++ == 0 || portion.parameters > breakdown.of(cell.part).parameters)
        cell.part = part;
    cell.portion += portion;
    cell.rect.setWidth(cell.rect.width() + width);
}

} // namespace

Icicle::Icicle(const Breakdown& breakdown, size_t root, QSizeF size, double lowestRow)
{
    if (breakdown.of({root}).parameters == 0)
        return;
    Cell whole{QRectF(0, 0, 0, 1)};
    addMember(breakdown, whole, {root}, size.width());
    add(breakdown, whole, std::max(1, int(size.height() / lowestRow) - 1));
    // What is left between two wide neighbours can be less than a pixel.
    std::erase_if(m_cells, [](const Cell& cell) { return cell.rect.width() < 1; });

    // A row of narrow cells gets twice the height, where there is room, for upright labels.
    std::vector<double> widths;
    std::vector<int> counts;
    for (const Cell& cell : m_cells) {
        const auto row = size_t(cell.rect.top());
        widths.resize(std::max(widths.size(), row + 1));
        counts.resize(widths.size());
        widths[row] += cell.rect.width();
        ++counts[row];
    }
    std::vector<double> tops = {0};
    const bool hasRoom = size.height() >= 2 * lowestRow * double(widths.size());
    for (size_t row = 0; row < widths.size(); ++row) {
        const double width = widths[row] / std::max(1, counts[row]);
        tops.push_back(tops.back()
                       + (hasRoom && width >= lowestRow && width < 2.5 * lowestRow ? 2 : 1));
    }
    const double unit = std::floor(std::min(size.height() / tops.back(), 4 * lowestRow));
    for (Cell& cell : m_cells) {
        const auto row = size_t(cell.rect.top());
        cell.rect = {cell.rect.left(), tops[row] * unit, cell.rect.width(),
                     (tops[row + 1] - tops[row]) * unit};
    }
}

void Icicle::add(const Breakdown& breakdown, const Cell& cell, int rowsLeft)
{
    m_cells.push_back(cell);
    if (rowsLeft == 0 || cell.part.name || cell.members > 1 || cell.rect.width() < narrowest) {
        const double part = double(cell.portion.trainable) / double(cell.portion.parameters);
        if (part > 0)
            m_trainable.emplace_back(cell.rect.left(), 0, part * cell.rect.width(), 1);
        return;
    }
    const std::vector<Part> parts = breakdown.partsOf(cell.part.node);
    // Right under the root each part gets a few pixels, or no zoom would ever show a bias.
    const double reserved = narrowest * double(parts.size());
    const bool widens = cell.rect.top() == 0 && reserved <= cell.rect.width() / 4;
    const double scale =
        (cell.rect.width() - (widens ? reserved : 0)) / double(cell.portion.parameters);

    Cell next{QRectF(cell.rect.left(), cell.rect.bottom(), 0, 1)};
    const auto finish = [&] {
        if (next.members > 0)
            add(breakdown, next, rowsLeft - 1);
        next = {QRectF(next.rect.right(), next.rect.top(), 0, 1)};
    };
    for (const Part& part : parts) {
        const double width =
            scale * double(breakdown.of(part).parameters) + (widens ? narrowest : 0);
        if (width >= narrowest || next.rect.width() >= narrowest)
            finish();
        addMember(breakdown, next, part, width);
    }
    finish();
}

const Icicle::Cell* Icicle::cellAt(QPointF position) const
{
    const auto found = std::find_if(m_cells.rbegin(), m_cells.rend(),
                                    [&](const Cell& cell) { return cell.rect.contains(position); });
    return found == m_cells.rend() ? nullptr : &*found;
}

const Icicle::Cell* Icicle::cellFor(const Part& part) const
{
    const auto found = std::find_if(m_cells.rbegin(), m_cells.rend(), [&](const Cell& cell) {
        return part.name ? cell.names.contains(*part.name) : cell.nodes.contains(part.node);
    });
    return found == m_cells.rend() ? nullptr : &*found;
}

} // namespace moduscope
