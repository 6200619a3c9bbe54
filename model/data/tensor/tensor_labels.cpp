#include "model/data/tensor/tensor_labels.h"

#include <ATen/core/Tensor.h>
#include <ATen/ops/empty.h>

#include <cmath>

namespace moduscope {
namespace {

int64_t rowSize(const StoredTensor& stored)
{
    return c10::multiply_integers(stored.shape.begin() + 1, stored.shape.end());
}

at::Tensor doubles(const StoredTensor& stored, int64_t first, int64_t count)
{
    return stored.readRows(first, count).torch().to(at::kDouble).contiguous();
}

/// Goes on for as long as `visit` returns true.
void forEachRow(const StoredTensor& stored, const Progress& progress,
                const std::function<bool(int64_t, std::span<const double>)>& visit)
{
    const int64_t width = rowSize(stored);
    const int64_t rows = stored.shape.front();
    const int64_t step = (int64_t{1} << 20) / width + 1;
    for (int64_t first = 0; first < rows; first += step) {
        progress.advance(first, rows);
        const at::Tensor piece = doubles(stored, first, std::min(step, rows - first));
        for (int64_t row = 0; row < piece.size(0); ++row) {
            if (!visit(first + row, {piece.const_data_ptr<double>() + row * width, size_t(width)}))
                return;
        }
    }
}

/// Empty unless every row is one-hot.
std::vector<double> hotPositions(const StoredTensor& stored, const Progress& progress)
{
    std::vector<double> positions;
    forEachRow(stored, progress, [&](int64_t, std::span<const double> row) {
        const auto one = std::ranges::find(row, 1.0);
        if (one == row.end() || std::ranges::count(row, 0.0) + 1 != std::ssize(row))
            positions.clear();
        else
            positions.push_back(double(one - row.begin()));
        return !positions.empty();
    });
    return positions;
}

} // namespace

std::optional<TagTable> multiHotTags(const StoredTensor& stored, const DataRequest& request)
{
    std::vector<bool> marks;
    forEachRow(stored, request.progress, [&](int64_t row, std::span<const double> values) {
        const auto other =
            std::ranges::find_if(values, [](double value) { return value != 0 && value != 1; });
        if (other != values.end() && asksForTags(request))
            fail("the labels in row ", row, " have the value ", *other, ", but a tag is 0 or 1");
        if (other == values.end())
            marks.insert(marks.end(), values.begin(), values.end());
        return other == values.end();
    });
    const size_t width = rowSize(stored);
    if (marks.size() < stored.shape.front() * width)
        return std::nullopt;
    return TagTable::ofMultiHot(width, stored.shape.front(),
                                [&](size_t row, size_t id) { return marks[row * width + id]; });
}

TensorLabels::TensorLabels(StoredTensor stored, bool mayBeOneHot, const DataRequest& request)
    : m_stored(std::move(stored))
{
    constexpr size_t mostValues = 300'000;
    if (rowSize(m_stored) == 0)
        fail(inQuotes(m_stored.name), " has shape ", shapeText(m_stored.shape), ", so it is empty");
    LabelTally tally(LabelStyle::Ids);
    const auto add = [&](double value, int64_t row, int64_t count) {
        if (std::isnan(value) || m_entryOfValue.size() > mostValues)
            fail("the label in row ", row, " is ", value, ", which is not a class id");
        if (const auto known = m_entryOfValue.find(value); known != m_entryOfValue.end()) {
            tally.addMore(known->second, count);
            return known->second;
        }
        return m_entryOfValue[value] = tally.add(realText(value), row, count);
    };

    if (mayBeOneHot && rowSize(m_stored) > 1) {
        for (const double position : hotPositions(m_stored, request.progress))
            m_entryOfSample.push_back(add(position, std::ssize(m_entryOfSample), 1));
    }
    if (m_entryOfSample.empty()) {
        forEachRow(m_stored, request.progress, [&](int64_t row, std::span<const double> values) {
            // Neighbouring pixels mostly have the same label.
            for (size_t start = 0, end = 1; start < values.size(); start = end++) {
                while (end < values.size() && values[end] == values[start])
                    ++end;
                const int64_t entry = add(values[start], row, int64_t(end - start));
                if (values.size() == 1)
                    m_entryOfSample.push_back(entry);
            }
            return true;
        });
    }
    m_mapping = mapLabels(tally, request);
}

Tensor TensorLabels::readRows(int64_t first, int64_t count) const
{
    const at::Tensor values = doubles(m_stored, first, count);
    const at::Tensor ids = at::empty(values.sizes(), at::kLong);
    auto* target = ids.data_ptr<int64_t>();
    double last = std::nan("");
    int64_t id = ignoredLabel;
    for (const double value : std::span(values.const_data_ptr<double>(), values.numel())) {
        if (value != last) {
            const auto entry = m_entryOfValue.find(value);
            if (entry == m_entryOfValue.end())
                fail("the file has changed since it was opened");
            id = m_mapping.ids[entry->second];
            last = value;
        }
        *target++ = id;
    }
    return Tensor(ids);
}

} // namespace moduscope
