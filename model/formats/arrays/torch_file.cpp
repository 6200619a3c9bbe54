#include "model/formats/arrays/torch_file.h"

#include "model/base/files.h"
#include "model/core/torch_types.h"
#include "model/formats/weights/pickled_items.h"

#include <ATen/ops/tensor.h>

namespace moduscope {
namespace {

using pickle::Value;
using weights::Item;

std::optional<ZipReader> archiveOf(const std::filesystem::path& path)
{
    if (!ZipReader::looksLikeZip(readStart(path, 4)))
        return std::nullopt;
    ZipReader archive(path);
    archive.enterTopFolder();
    return archive;
}

StoredTensor stored(const std::string& name, const at::Tensor& value,
                    const std::shared_ptr<const MappedFile>& file, Allowance& copies)
{
    // A sparse or an expanded tensor grows, and so do several views of one storage.
    if (value.layout() != at::kStrided || !value.is_contiguous())
        copies.spend(std::min(value.numel(), limit::elements) * value.element_size());
    const at::Tensor dense = packed(value.detach());
    const auto read = [dense, file](uint64_t offset, std::span<char> buffer) {
        const char* first = static_cast<const char*>(dense.const_data_ptr()) + offset;
        std::copy_n(first, buffer.size(), buffer.data());
        MappedFile::release(first, buffer.size());
        if (!file->isUnchanged())
            fail("the file has changed since it was opened");
    };
    return {.name = name,
            .dtype = dtypeName(dense.scalar_type()),
            .shape = dense.sizes().vec(),
            .readBytes = read};
}

/// Labels are often saved as a Python list.
std::optional<at::Tensor> integersIn(const Value& parent, size_t index, const std::string& name)
{
    const Value* list = index < parent.items.size() ? parent.items[index] : parent.find(name);
    const auto isInteger = [](const Value* item) { return item->kind == Value::Kind::Integer; };
    if (list == nullptr || list->items.empty() || !std::ranges::all_of(list->items, isInteger))
        return std::nullopt;
    return at::tensor(list->toIntegers(), at::kLong);
}

} // namespace

bool looksLikeTorchFile(const std::filesystem::path& path)
{
    if (const auto archive = archiveOf(path))
        return archive->contains("data.pkl");
    const std::string start = readStart(path, 512);
    return start.starts_with('\x80') && weights::looksLikeLegacy(start);
}

TensorFile openTorchFile(const std::filesystem::path& path)
{
    const auto mapped = std::make_shared<MappedFile>(path);
    const std::optional<ZipReader> archive = archiveOf(path);
    if (archive)
        archive->checkUnpackedSize();
    if (archive && archive->contains("constants.pkl"))
        fail("this is a TorchScript model, not data");
    const weights::Container container = archive
        ? weights::readZipContainer(*archive, "data", mapped, {})
        : weights::readLegacyContainer({mapped->bytes(), mapped});
    Strings warnings;
    const Item root = weights::itemsOf(container, warnings, {});
    // A TensorDataset is an object around a tuple.
    const Item* group = &root;
    while (group->children.size() == 1 && group->children.front().kind == Item::Kind::Group)
        group = &group->children.front();
    if (group->kind == Item::Kind::Module)
        fail("this is a model, not data");

    Allowance copies(limit::growthBytes + limit::compression * std::ssize(mapped->bytes()),
                     "bytes in tensors that must be made dense");
    TensorFile file;
    file.isSequence = !group->children.empty() && group->children.front().name == "0";
    file.verify = [mapped](const Progress& progress) { mapped->verify(progress); };
    if (root.kind == Item::Kind::Tensor)
        file.tensors.push_back(stored(path.stem(), root.tensor.value.torch(), mapped, copies));
    for (size_t i = 0; i < group->children.size(); ++i) {
        const Item& item = group->children[i];
        if (item.kind == Item::Kind::Tensor)
            file.tensors.push_back(stored(item.name, item.tensor.value.torch(), mapped, copies));
        else if (const auto list = integersIn(*container.root, i, item.name);
                 list && group == &root)
            file.tensors.push_back(stored(item.name, *list, mapped, copies));
        else
            file.skipped.push_back(item.name);
    }
    if (file.tensors.empty())
        fail("expected a dict or a tuple (x, y) of tensors that have a row for each sample");
    return file;
}

bool holdsSavedSamples(const std::filesystem::path& path)
{
    try {
        if (!looksLikeTorchFile(path))
            return false;
        const TensorFile file = openTorchFile(path);
        return file.tensors.size() > 1
            && (file.isSequence
                || std::ranges::any_of(file.tensors, [](const StoredTensor& tensor) {
                       return std::ranges::count(labelTensorNames, lowercase(tensor.name)) > 0;
                   }));
    } catch (const std::exception&) {
        return false; // opening it as a model says what is wrong
    }
}

} // namespace moduscope
