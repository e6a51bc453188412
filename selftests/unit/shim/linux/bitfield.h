/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMC_SHIM_BITFIELD_H
#define PMC_SHIM_BITFIELD_H

#define FIELD_GET(mask, word)	({ __auto_type m_ = (mask); ((word) & m_) >> __builtin_ctzll(m_); })

#endif /* PMC_SHIM_BITFIELD_H */
