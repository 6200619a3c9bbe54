#include "model/formats/pickle/unpickler.h"
#include "model/formats/weights/container.h"

#include <charconv>
#include <regex>

namespace moduscope::weights {
namespace {

using pickle::take;
using pickle::takeNumber;
using pickle::unpickle;
using pickle::Value;

constexpr size_t tarBlock = 512;

bool looksLikeTar(std::string_view start)
{
    constexpr size_t signatureAt = 257;
    return start.size() >= tarBlock && start.substr(signatureAt).starts_with("ustar");
}

/// The first pickle of a legacy file is this number.
bool isMagicNumber(const Value& value)
{
    constexpr double magic = 0x1950a86a20f9469cfc6cp0;
    return value.kind == Value::Kind::Real && std::abs(value.real / magic - 1) < 1e-12;
}

/// A storage is its number of elements, then their bytes.
std::string_view takeStorage(std::string_view& unread, at::ScalarType type)
{
    const uint64_t count = takeNumber(unread, sizeof(uint64_t));
    return take(unread, count > unread.size() ? count : count * c10::elementSize(type));
}

/// The storages follow the pickle without their types, which only its persistent ids have.
std::unordered_map<std::string, at::ScalarType> storageTypes(const pickle::Heap& heap)
{
    std::unordered_map<std::string, at::ScalarType> types;
    for (const Value& value : heap.values()) {
        if (value.kind == Value::Kind::Persistent && value.arguments->at(0).text == "storage")
            types.emplace(keyText(value.arguments->at(2)), storageType(value.arguments->at(1)));
    }
    return types;
}

void readPickles(Container& container)
{
    std::string_view unread = container.pickleBytes.view;
    const auto next = [&]() -> const Value& { return unpickle(unread, container.heap); };
    container.root = &next();
    if (!isMagicNumber(*container.root))
        return;
    next(); // the version of the format, of which there is only one
    next(); // the byte order of the machine, although the values are always little-endian
    container.root = &next();
    const auto types = storageTypes(container.heap);
    for (const Value* key : next().items) {
        const auto type = types.find(keyText(*key));
        if (type == types.end())
            fail("the file is damaged: it lists a storage that nothing uses");
        container.storages[type->first] = {takeStorage(unread, type->second),
                                           container.pickleBytes.owner};
    }
}

std::string_view tarMember(std::string_view tar, std::string_view name)
{
    constexpr size_t sizeAt = 124;
    constexpr size_t sizeDigits = 12;
    for (;;) {
        const std::string_view header = take(tar, tarBlock);
        if (header.front() == '\0')
            fail("this is not a PyTorch model: it is a tar archive of something else; unpack it "
                 "first");
        uint64_t size = 0;
        std::from_chars(&header[sizeAt], &header[sizeAt + sizeDigits], size, 8);
        const std::string_view content = take(tar, size);
        if (header.substr(0, header.find('\0')) == name)
            return content;
        take(tar, (tarBlock - size % tarBlock) % tarBlock);
    }
}

/// PyTorch 0.1 wrote this form, and torchvision's first ResNet weights are still about in it.
void readTar(Container& container)
{
    const Bytes& file = container.pickleBytes;
    std::string_view unread = tarMember(file.view, "storages");
    const auto next = [&]() -> const Value& { return unpickle(unread, container.heap); };
    std::map<std::string, std::pair<std::string_view, at::ScalarType>> storages;
    const auto storageOf = [&](const Value& key) {
        const auto found = storages.find(keyText(key));
        if (found == storages.end())
            fail("the archive is incomplete: a tensor has no values");
        return found->second;
    };
    for (int64_t left = next().toInteger(); left > 0; --left) {
        const Value& storage = next(); // key, device, class
        const at::ScalarType type = storageType(storage.at(2));
        storages[keyText(storage.at(0))] = {takeStorage(unread, type), type};
    }
    for (const Value* view : next().items) { // key, the key of its base, offset, length
        auto [bytes, type] = storageOf(view->at(1));
        take(bytes, uint64_t(view->at(2).toInteger()) * c10::elementSize(type));
        storages[keyText(view->at(0))] = {bytes, type};
    }

    unread = tarMember(file.view, "tensors");
    for (int64_t left = next().toInteger(); left > 0; --left) {
        const Value& tensor = next(); // key, the key of its storage, class
        const auto rank = uint32_t(takeNumber(unread, sizeof(uint64_t)));
        std::vector<int64_t> numbers; // sizes, strides, offset
        while (numbers.size() <= 2 * uint64_t{rank})
            numbers.push_back(int64_t(takeNumber(unread, sizeof(int64_t))));
        const auto [bytes, type] = storageOf(tensor.at(1));
        const at::IntArrayRef layout(numbers);
        container.tensors[keyText(tensor.at(0))] =
            viewOf({bytes, file.owner}, type, layout.slice(0, rank), layout.slice(rank, rank),
                   layout.back());
    }
    unread = tarMember(file.view, "pickle");
    container.root = &next();
}

} // namespace

bool looksLikeLegacy(std::string_view start)
{
    // Protocols 0 and 1 have no signature. They start with the magic number, a class or a
    // container.
    static const std::regex oldOpening(
        R"(L119547037146038801333356L|c[\w.]+\n\w+\n[(pq)]|\([dl]p0\n|[}\]]q\0)");
    return (start.size() > 1 && start[0] == '\x80' && start[1] > 1 && start[1] < 10)
        || looksLikeTar(start)
        || std::regex_search(start.begin(), start.end(), oldOpening,
                             std::regex_constants::match_continuous);
}

Container readLegacyContainer(const Bytes& file)
{
    Container container{file};
    looksLikeTar(file.view) ? readTar(container) : readPickles(container);
    return container;
}

} // namespace moduscope::weights
