#include "model/data/relabelled.h"

namespace moduscope {
namespace {

class Relabelled : public Dataset {
public:
    Relabelled(std::shared_ptr<const Dataset> data, std::vector<int64_t> labels)
        : Dataset(*data)
        , m_data(std::move(data))
    {
        m_labels = std::move(labels);
    }

    const Dataset& underlying() const override { return m_data->underlying(); }
    Kind kind() const override { return m_data->kind(); }
    int64_t size() const override { return m_data->size(); }
    Batch read(int64_t first, int64_t count) const override { return m_data->read(first, count); }
    Batch readSamples(std::span<const int64_t> samples) const override
    {
        return m_data->readSamples(samples);
    }
    int64_t lengthOf(int64_t sample) const override { return m_data->lengthOf(sample); }
    std::string sourceOf(int64_t sample) const override { return m_data->sourceOf(sample); }
    std::optional<Passage> passageOf(int64_t sample) const override
    {
        return m_data->passageOf(sample);
    }
    Image portraitOf(int64_t sample) const override { return m_data->portraitOf(sample); }

private:
    std::shared_ptr<const Dataset> m_data;
};

} // namespace

std::shared_ptr<const Dataset> relabelled(std::shared_ptr<const Dataset> data,
                                          std::vector<int64_t> labels)
{
    if (labels == data->labels())
        return data;
    return std::make_shared<Relabelled>(std::move(data), std::move(labels));
}

std::map<int64_t, int64_t> replacedLabelsOf(const Dataset& data)
{
    const std::vector<int64_t>& given = data.underlying().labels();
    std::map<int64_t, int64_t> replaced;
    for (int64_t sample = 0; sample < std::ssize(given); ++sample) {
        if (given[sample] != data.labels()[sample])
            replaced[sample] = given[sample];
    }
    return replaced;
}

} // namespace moduscope
