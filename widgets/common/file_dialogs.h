#pragma once

#include <QWidget>

#include <functional>

namespace moduscope {

// None of these blocks: the callback runs if the user accepts. They start beside the model, which
// is the file path of the window that `parent` belongs to.

using PathCallback = std::function<void(const QString& path)>;

/// For every kind of file that has a model or its weights.
QString modelFileFilter();

void askForFile(QWidget* parent, const QString& title, const QString& filter,
                const PathCallback& chosen);
/// Links are not followed: a virtual environment's `python` is one, and works only by that name.
void askForProgram(QWidget* parent, const QString& title, const PathCallback& chosen);
void askForFolder(QWidget* parent, const QString& title, const PathCallback& chosen);
/// The suffix of `suggestion` is added to a name that has none. Without `confirms`, asking before
/// a file is replaced is left to the caller.
void askForTarget(QWidget* parent, const QString& title, const QString& filter,
                  const QString& suggestion, const PathCallback& chosen, bool confirms = true);

} // namespace moduscope
