#pragma once

#include "model/base/text.h"

#include <QFile>
#include <QStringList>

#include <filesystem>

namespace moduscope {

inline QString toQt(std::string_view text)
{
    return QString::fromUtf8(QByteArrayView(text));
}

inline QStringList toQt(const Strings& texts)
{
    QStringList list;
    for (const std::string& text : texts)
        list.append(toQt(text));
    return list;
}

inline std::filesystem::path toPath(const QString& path)
{
    return QFile::encodeName(path).toStdString();
}

inline QString fromPath(const std::filesystem::path& path)
{
    return QFile::decodeName(path.c_str());
}

inline Strings fromQt(const QStringList& texts)
{
    Strings plain;
    for (const QString& text : texts)
        plain.push_back(text.toStdString());
    return plain;
}

} // namespace moduscope
