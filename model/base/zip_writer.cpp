#include "model/base/zip_writer.h"

#include "model/base/error.h"

#include <zip.h>

#include <fstream>
#include <list>
#include <memory>
#include <utility>

namespace moduscope {
namespace {

// libzip asks its sources for everything through one function each, which must not throw.

zip_int64_t reportError(void* data, int code)
{
    const std::array<int, 2> codes = {code, 0};
    std::ranges::copy(codes, static_cast<int*>(data));
    return sizeof(codes);
}

struct Input {
    Pieces next;
    std::exception_ptr* failure;
    std::string piece;
    size_t used = 0;
    bool hasEnded = false;
};

zip_int64_t serveInput(void* state, void* data, zip_uint64_t size, zip_source_cmd_t command)
{
    Input& input = *static_cast<Input*>(state);
    switch (command) {
    case ZIP_SOURCE_SUPPORTS:
        return ZIP_SOURCE_SUPPORTS_READABLE;
    case ZIP_SOURCE_STAT:
        zip_stat_init(static_cast<zip_stat_t*>(data));
        return sizeof(zip_stat_t);
    case ZIP_SOURCE_ERROR:
        return reportError(data, ZIP_ER_READ);
    case ZIP_SOURCE_READ:
        break;
    default:
        return 0;
    }
    try {
        if (input.used == input.piece.size() && !input.hasEnded) {
            input.piece = input.next();
            input.used = 0;
            input.hasEnded = input.piece.empty();
        }
        const size_t count = input.piece.copy(static_cast<char*>(data), size, input.used);
        input.used += count;
        return zip_int64_t(count);
    } catch (...) {
        *input.failure = std::current_exception();
        return -1;
    }
}

zip_int64_t serveOutput(void* state, void* data, zip_uint64_t size, zip_source_cmd_t command)
{
    std::ostream& stream = *static_cast<std::ostream*>(state);
    switch (command) {
    case ZIP_SOURCE_SUPPORTS:
        return ZIP_SOURCE_SUPPORTS_WRITABLE;
    case ZIP_SOURCE_STAT: // of the old archive, which is empty
        zip_stat_init(static_cast<zip_stat_t*>(data));
        static_cast<zip_stat_t*>(data)->valid = ZIP_STAT_SIZE;
        return sizeof(zip_stat_t);
    case ZIP_SOURCE_ERROR:
        return reportError(data, ZIP_ER_WRITE);
    case ZIP_SOURCE_WRITE:
        stream.write(static_cast<const char*>(data), std::streamsize(size));
        return zip_int64_t(size);
    case ZIP_SOURCE_TELL_WRITE:
        return stream.tellp();
    case ZIP_SOURCE_SEEK_WRITE: {
        const auto& [offset, whence] = *static_cast<const zip_source_args_seek_t*>(data);
        stream.seekp(offset,
                     whence == SEEK_SET       ? std::ios::beg
                         : whence == SEEK_CUR ? std::ios::cur
                                              : std::ios::end);
        return stream ? 0 : -1;
    }
    default:
        return 0;
    }
}

} // namespace

Pieces piecesOfText(std::string text)
{
    return [text = std::move(text)]() mutable { return std::exchange(text, {}); };
}

Pieces piecesOfFile(const std::filesystem::path& path)
{
    return [path, file = std::make_shared<std::ifstream>()] {
        if (!file->is_open())
            file->open(path, std::ios::binary);
        std::string piece(size_t{1} << 20, '\0');
        file->read(piece.data(), std::ssize(piece));
        if (!file->is_open() || file->bad())
            fail(path.string(), " cannot be read");
        piece.resize(size_t(file->gcount()));
        if (piece.empty())
            file->close();
        return piece;
    };
}

void writeZip(std::vector<ZipEntry> entries, std::ostream& stream)
{
    std::exception_ptr failure;
    std::list<Input> inputs;
    zip_source_t* output = zip_source_function_create(serveOutput, &stream, nullptr);
    std::unique_ptr<zip_t, void (*)(zip_t*)> archive(
        zip_open_from_source(output, ZIP_CREATE | ZIP_TRUNCATE, nullptr), zip_discard);
    if (!archive) {
        zip_source_free(output);
        fail("an archive cannot be started");
    }
    for (ZipEntry& entry : entries) {
        inputs.push_back({std::move(entry.content), &failure});
        zip_source_t* source = zip_source_function(archive.get(), serveInput, &inputs.back());
        const zip_int64_t index = zip_file_add(archive.get(), entry.name.c_str(), source, 0);
        if (index < 0) {
            zip_source_free(source);
            fail(entry.name, ": ", zip_strerror(archive.get()));
        }
        zip_set_file_compression(archive.get(), index, ZIP_CM_STORE, 0);
    }
    if (zip_close(archive.get()) == 0) {
        std::ignore = archive.release(); // closing has freed it
        return;
    }
    if (failure)
        std::rethrow_exception(failure);
    fail("the archive cannot be written: ", zip_strerror(archive.get()));
}

} // namespace moduscope
