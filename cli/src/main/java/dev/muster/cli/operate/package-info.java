/** Commands that look into a running stack and steer it. */
@NullMarked
package dev.muster.cli.operate;

import org.jspecify.annotations.NullMarked;
