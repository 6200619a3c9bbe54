#include "model/data/sound/sound_inputs.h"

#include "model/base/json.h"
#include "model/formats/annotations.h"
#include "model/import/library_processor.h"
#include "model/runtime/runner.h"

#include <ATen/core/Tensor.h>
#include <ATen/ops/constant_pad_nd.h>
#include <ATen/ops/ones_like.h>
#include <ATen/ops/zeros.h>

namespace moduscope {
namespace {

bool runsOnSilence(const Network& network, const std::string& input, const Shape& shape)
{
    try {
        Runner(network, {}).run({{input, Tensor(at::zeros(shape))}});
        return true;
    } catch (const Error&) {
        return false;
    }
}

} // namespace

SoundInputs::SoundInputs(const Network& network)
{
    network.requireRunnable();
    for (const InputSpec& input : network.program().listing().inputs) {
        if (m_inputName.empty())
            m_inputName = input.name;
        else if (input.name.ends_with("mask") && !input.optional)
            m_maskName = input.name;
    }
    if (const std::string recorded = annotationsOf(network).soundExtractor; !recorded.empty()) {
        inContext("the model's feature extractor", [&] {
            const OrderedJson json = parseJson(recorded);
            m_extractorName = json.at("class");
            m_rate = json.at("config").at("sampling_rate");
            if (m_rate < lowestSampleRate || m_rate > highestSampleRate)
                fail("it claims a rate of ", m_rate, " Hz");
            if (m_extractorName == "Wav2Vec2FeatureExtractor")
                m_standardises = json.at("config").value("do_normalize", true);
            else
                m_extractor = recorded;
        });
    }
    if (m_extractor.empty())
        findShape(network);
}

void SoundInputs::findShape(const Network& network)
{
    const std::vector<InputSpec>& inputs = network.program().listing().inputs;
    const InputSpec spec = inputs.empty() ? InputSpec() : inputs.front();
    if (!spec.recordedShape) {
        // A script does not say. With two rows, a convolution cannot take the batch for channels.
        constexpr int64_t second = 16'000;
        m_shape = runsOnSilence(network, m_inputName, {2, 1, second})
                && !runsOnSilence(network, m_inputName, {2, second})
            ? Shape{1, 1, -1}
            : Shape{1, -1};
        return;
    }
    Shape shape = *spec.recordedShape;
    const auto isLong = [](int64_t size) { return size > 1; };
    if (shape.size() < 2 || spec.dtype.starts_with("int")
        || std::count_if(shape.begin() + 1, shape.end(), isLong) != 1)
        fail("the model's input ", inQuotes(spec.name), " takes ", spec.dtype, shapeText(shape),
             ", which is no waveform, and its file records no feature extractor. Export the model "
             "together with the transform that it was trained with");
    const auto axis = std::find_if(shape.begin() + 1, shape.end(), isLong) - shape.begin();
    m_shape.assign(shape.size(), 1);
    m_shape[axis] = -1;
    const int64_t recorded = std::exchange(shape[axis], shape[axis] * 3 / 2);
    if (spec.dimensions ? spec.dimensions->at(axis).size >= 0
                        : !runsOnSilence(network, m_inputName, shape))
        m_fixedLength = recorded;
    else if (spec.dimensions)
        m_leastLength = spec.dimensions->at(axis).min;
}

NamedTensors SoundInputs::of(const Sound& sound) const
{
    if (!m_extractor.empty())
        return {{m_inputName, extractedByLibrary(sound.values, m_extractor)}};
    at::Tensor values = Tensor::fromFloats(sound.values, {std::ssize(sound.values)}).torch();
    if (m_fixedLength > 0)
        values = values.slice(0, 0, m_fixedLength);
    if (m_standardises)
        values = values.sub(values.mean()).div(values.var(/*unbiased=*/false).add(1e-7).sqrt());
    const int64_t padding =
        std::max<int64_t>(0, std::max(m_fixedLength, m_leastLength) - values.numel());
    const auto padded = [&](const at::Tensor& row) {
        return Tensor(at::constant_pad_nd(row, {0, padding}).view(m_shape));
    };
    NamedTensors inputs = {{m_inputName, padded(values)}};
    if (!m_maskName.empty())
        inputs.push_back({m_maskName, padded(at::ones_like(values, at::kLong))});
    return inputs;
}

std::string SoundInputs::describe() const
{
    return concat(m_extractorName.empty() ? "as a waveform" : "through " + m_extractorName,
                  m_fixedLength > 0 ? ", cut or padded to " + counted(m_fixedLength, "value") : "");
}

} // namespace moduscope
