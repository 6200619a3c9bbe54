#include "model/tuning/tensor_step.h"

#include "model/base/atomic_file.h"
#include "model/formats/annotations.h"
#include "model/formats/arrays/safetensors.h"

namespace moduscope {

FittedTensors::FittedTensors(NamedTensors fitted, const Dataset& data,
                             const std::vector<int64_t>& training, const Progress& progress)
    : values(std::move(fitted))
    , origin{.classNames = data.modelClassNames()}
{
    if (data.preprocessing())
        origin.preprocessing = std::make_shared<const Preprocessing>(*data.preprocessing());
    Fit& fit = origin.fits.emplace_back();
    for (const NamedTensor& tensor : values)
        fit.tensors.push_back(tensor.name);
    const std::vector<uint64_t>& digests = data.digests(progress);
    for (const int64_t sample : training)
        fit.samples.push_back(digests[sample]);
}

Step stepToSet(const FittedTensors& tensors, const std::filesystem::path& file)
{
    inContext(file.string(), [&] {
        AtomicFile target(file);
        target.write([&](std::ostream& stream) {
            writeSafetensors(tensors.values, stream,
                             {{std::string(annotationsKey), usageAnnotations(tensors.origin)}});
        });
        target.commit();
    });
    return {.op = "set_tensors", .options = {{"path", file.string()}}};
}

} // namespace moduscope
